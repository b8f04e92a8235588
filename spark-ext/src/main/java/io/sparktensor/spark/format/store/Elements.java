package io.sparktensor.spark.format.store;

import io.sparktensor.kernels.DType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Moves the elements of arrays that are held as bytes. Offsets and strides count bytes. */
public final class Elements {
  private Elements() {}

  /** Where a box's elements lie in a buffer. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  public record Layout(ByteBuffer bytes, int offset, int[] strides) {}

  /** Returns the strides of a row-major array. */
  public static int[] strides(int[] shape, int width) {
    int[] strides = new int[shape.length];
    for (int axis = shape.length - 1, stride = width; axis >= 0; stride *= shape[axis--]) {
      strides[axis] = stride;
    }
    return strides;
  }

  /** Copies a box of {@code shape}. The buffers have the same byte order. */
  public static void copy(int[] shape, int width, Layout from, Layout to) {
    int rank = shape.length;
    int run = width;
    while (rank > 0
        && (shape[rank - 1] == 1
            || (from.strides[rank - 1] == run && to.strides[rank - 1] == run))) {
      run *= shape[--rank];
    }
    new Copy(shape, rank, run, from, to).axis(0, from.offset, to.offset);
  }

  /** Copies {@code run} bytes for each position on the first {@code rank} axes. */
  @SuppressWarnings("ArrayRecordComponent") // It is never compared.
  private record Copy(int[] shape, int rank, int run, Layout from, Layout to) {
    void axis(int axis, int source, int target) {
      if (axis == rank) {
        runs(1, source, 0, target, 0);
      } else if (axis == rank - 1) {
        runs(shape[axis], source, from.strides[axis], target, to.strides[axis]);
      } else {
        for (int i = 0; i < shape[axis]; i++) {
          axis(axis + 1, source + i * from.strides[axis], target + i * to.strides[axis]);
        }
      }
    }

    private void runs(int count, int source, int sourceStep, int target, int targetStep) {
      ByteBuffer in = from.bytes;
      ByteBuffer out = to.bytes;
      for (int i = 0; i < count; i++, source += sourceStep, target += targetStep) {
        switch (run) {
          case Byte.BYTES -> out.put(target, in.get(source));
          case Short.BYTES -> out.putShort(target, in.getShort(source));
          case Integer.BYTES -> out.putInt(target, in.getInt(source));
          case Long.BYTES -> out.putLong(target, in.getLong(source));
          default -> out.put(target, in, source, run);
        }
      }
    }
  }

  /** Returns a little-endian view. */
  public static ByteBuffer wrap(byte[] bytes) {
    return ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Returns the bytes of the element that has these bits. */
  public static byte[] of(DType dtype, long bits) {
    byte[] bytes = new byte[Long.BYTES];
    wrap(bytes).putLong(bits);
    return Arrays.copyOf(bytes, dtype.bytes());
  }

  /** Repeats {@code element} over all of {@code target}. */
  public static void fill(byte[] target, byte[] element) {
    int filled = Math.min(element.length, target.length);
    System.arraycopy(element, 0, target, 0, filled);
    while (filled < target.length) {
      int more = Math.min(filled, target.length - filled);
      System.arraycopy(target, 0, target, filled, more);
      filled += more;
    }
  }
}
