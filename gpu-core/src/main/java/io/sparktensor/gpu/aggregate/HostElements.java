package io.sparktensor.gpu.aggregate;

import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.util.function.IntToLongFunction;

/** Reads and writes the elements of rows on the heap. */
public final class HostElements {
  private HostElements() {}

  static double real(DType dtype, ByteBuffer data, int index) {
    return dtype == DType.FLOAT32
        ? data.getFloat(index * Float.BYTES)
        : Elements.toDouble(dtype, Elements.bits(dtype, data, index));
  }

  /** Reads an integer or a bool. A uint64 stays its bits. */
  static long whole(DType dtype, ByteBuffer data, int index) {
    long bits = Elements.bits(dtype, data, index);
    return dtype == DType.BOOL && bits != 0 ? 1 : bits;
  }

  /** Returns the tensor whose elements have the given stored bits. */
  static HeapTensor tensor(TensorType type, IntToLongFunction bits) {
    HeapTensor tensor = new HeapTensor(type, Heap.allocate(type.bytes(), "the result"));
    ByteBuffer elements = tensor.elements();
    for (int i = 0; i < type.shape().size(); i++) {
      put(type.dtype(), elements, i, bits.applyAsLong(i));
    }
    return tensor;
  }

  static void put(DType dtype, ByteBuffer data, int index, long bits) {
    switch (dtype.bytes()) {
      case 1 -> data.put(index, (byte) bits);
      case 2 -> data.putShort(index * 2, (short) bits);
      case 4 -> data.putInt(index * 4, (int) bits);
      default -> data.putLong(index * 8, bits);
    }
  }

  /** Casts to a dtype that promotion gave, so no element needs to wrap or saturate. */
  public static HeapTensor widened(HeapTensor row, DType dtype) {
    DType own = row.type().dtype();
    if (own == dtype) {
      return row;
    }
    ByteBuffer elements = row.elements();
    return tensor(
        new TensorType(dtype, row.type().shape()),
        dtype.isFloat()
            ? i -> Elements.floatBits(dtype, real(own, elements, i))
            : i -> whole(own, elements, i));
  }
}
