package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** One tensor on the Java heap. It takes {@code data}, which is row-major and little-endian. */
@SuppressWarnings("ArrayRecordComponent") // Too large to copy, and never compared.
public record HeapTensor(TensorType type, byte[] data) implements Serializable {
  public HeapTensor {
    type.requireBytes(data.length);
  }

  /** Returns a vector of these bytes, which is how a binary value is computed on. */
  public static HeapTensor ofBytes(byte[] data) {
    return new HeapTensor(new TensorType(DType.UINT8, Shape.of(data.length)), data);
  }

  /** Returns the data itself, as a little-endian buffer. */
  public ByteBuffer elements() {
    return ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN);
  }
}
