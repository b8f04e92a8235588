package io.sparktensor.spark.format;

import io.sparktensor.kernels.ir.TensorType;

/** One tensor on the Java heap. It takes {@code data}, which is row-major and little-endian. */
@SuppressWarnings("ArrayRecordComponent") // Too large to copy, and never compared.
public record HeapTensor(TensorType type, byte[] data) {
  public HeapTensor {
    type.requireBytes(data.length);
  }
}
