package io.sparktensor.spark.expression;

import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Writes a tensor's elements so that comparing the bytes compares the numbers, exactly and across
 * dtypes. As in SQL, NaN is the largest number and the two zeros are equal.
 *
 * <p>An element is two bytes for its sign and power of two, then the bits below its leading one,
 * seven to a byte. A byte's lowest bit says that more follow, so a uint8 takes three bytes.
 * Everything is inverted for a negative number.
 */
final class SortableBytes {
  private static final int ZERO = 0x8000;

  /** Puts the smallest double, 2^-1074, above zero. */
  private static final int EXPONENT_BIAS = 1075;

  private static final int INFINITY = EXPONENT_BIAS + 1024;
  private static final int NAN = INFINITY + 1;
  private static final int FRACTION_BITS = 52;

  /** Null while the bytes are only counted. */
  private byte @Nullable [] bytes;

  private long size;

  private SortableBytes() {}

  static byte[] of(HeapTensor tensor) {
    SortableBytes writer = new SortableBytes();
    writer.putAll(tensor);
    if (writer.size > TensorType.MAX_BYTES) {
      throw new TensorException(
          "a tensor of shape %s is too large to compare".formatted(tensor.type().shape()));
    }
    byte[] bytes = Heap.allocate((int) writer.size, "the key to compare a tensor by");
    writer.bytes = bytes;
    writer.size = 0;
    writer.putAll(tensor);
    return bytes;
  }

  private void putAll(HeapTensor tensor) {
    DType dtype = tensor.type().dtype();
    ByteBuffer elements = ByteBuffer.wrap(tensor.data()).order(ByteOrder.LITTLE_ENDIAN);
    for (int index = 0; index < tensor.type().shape().size(); index++) {
      long bits = Elements.bits(dtype, elements, index);
      if (dtype.isFloat() || dtype == DType.BOOL) {
        putReal(Elements.toDouble(dtype, bits));
      } else {
        boolean negative = dtype.isSignedInteger() && bits < 0;
        putNumber(negative, negative ? -bits : bits, 0);
      }
    }
  }

  private void putReal(double value) {
    if (!Double.isFinite(value)) {
      putHead(value < 0, Double.isNaN(value) ? NAN : INFINITY);
      return;
    }
    int exponent = Math.max(Math.getExponent(value), Double.MIN_EXPONENT) - FRACTION_BITS;
    putNumber(value < 0, (long) Math.scalb(Math.abs(value), -exponent), exponent);
  }

  /** Writes the unsigned {@code magnitude} times two to the {@code exponent}. */
  private void putNumber(boolean negative, long magnitude, int exponent) {
    if (magnitude == 0) {
      putHead(false, 0);
      return;
    }
    int zeros = Long.numberOfLeadingZeros(magnitude);
    putHead(negative, EXPONENT_BIAS + exponent + Long.SIZE - 1 - zeros);
    long rest = magnitude << zeros << 1;
    do {
      int seven = (int) (rest >>> (Long.SIZE - 7));
      rest <<= 7;
      put((seven << 1 | (rest == 0 ? 0 : 1)) ^ (negative ? -1 : 0));
    } while (rest != 0);
  }

  private void putHead(boolean negative, int power) {
    int head = ZERO + (negative ? -power : power);
    put(head >> Byte.SIZE);
    put(head);
  }

  private void put(int value) {
    if (bytes != null) {
      bytes[(int) size] = (byte) value;
    }
    size++;
  }
}
