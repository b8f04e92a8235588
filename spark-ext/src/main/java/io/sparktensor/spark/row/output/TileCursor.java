package io.sparktensor.spark.row.output;

import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.util.Arrays;
import org.apache.spark.unsafe.Platform;

/** Points at one of a tensor's tiles, which are numbered in row-major order. */
final class TileCursor {
  private static final int TABLE_WIDTH = 3;

  private final TensorType whole;
  private final int[] lengths;
  private final int[] steps;
  private final int[] counts;
  private final int[] origin;
  private final int[] extents;

  /** The bytes between neighbours on each axis of the whole tensor. */
  private final long[] strides;

  private TensorType type;

  /**
   * {@code table} is the address of the length, step and count of the tiles on each of {@code
   * axes}.
   */
  TileCursor(TensorType whole, long table, int axes) {
    this.whole = whole;
    lengths = tableColumn(table, axes, 0);
    steps = tableColumn(table, axes, 1);
    counts = tableColumn(table, axes, 2);
    origin = new int[axes];
    extents = whole.shape().toInts();
    type = whole;
    strides = new long[extents.length];
    long stride = whole.dtype().bytes();
    for (int axis = extents.length - 1; axis >= 0; axis--) {
      strides[axis] = stride;
      stride *= extents[axis];
    }
  }

  private static int[] tableColumn(long table, int axes, int column) {
    int[] values = new int[axes];
    Arrays.setAll(
        values,
        axis ->
            Platform.getInt(null, table + ((long) axis * TABLE_WIDTH + column) * Integer.BYTES));
    return values;
  }

  /** The operation has refused more tiles than a row holds, so the product fits. */
  int count() {
    return Arrays.stream(counts).reduce(1, (a, b) -> a * b);
  }

  void moveTo(int tile) {
    int rest = tile;
    boolean resized = false;
    for (int axis = origin.length - 1; axis >= 0; axis--) {
      origin[axis] = rest % counts[axis] * steps[axis];
      rest /= counts[axis];
      int extent = Math.min(lengths[axis], whole.shape().length(axis) - origin[axis]);
      resized |= extent != extents[axis];
      extents[axis] = extent;
    }
    if (resized) {
      type = new TensorType(whole.dtype(), Shape.of(extents));
    }
  }

  /** Returns the tile's first coordinates, which are good until the cursor moves. */
  int[] origin() {
    return origin;
  }

  TensorType type() {
    return type;
  }

  /** Copies the tile's elements out of the whole tensor at {@code address}. */
  void copy(long address, byte[] buffer, long offset) {
    int lastCut = origin.length - 1;
    while (lastCut >= 0 && extents[lastCut] == whole.shape().length(lastCut)) {
      lastCut--;
    }
    if (lastCut < 0) {
      Platform.copyMemory(null, address, buffer, offset, type.bytes());
    } else if (type.bytes() > 0) {
      copyRuns(0, lastCut, address, buffer, offset);
    }
  }

  /** Returns where the copy ends. From {@code lastCut} on, the elements are contiguous. */
  private long copyRuns(int axis, int lastCut, long address, byte[] buffer, long offset) {
    long start = address + origin[axis] * strides[axis];
    if (axis == lastCut) {
      long bytes = extents[axis] * strides[axis];
      Platform.copyMemory(null, start, buffer, offset, bytes);
      return offset + bytes;
    }
    long end = offset;
    for (int index = 0; index < extents[axis]; index++) {
      end = copyRuns(axis + 1, lastCut, start + index * strides[axis], buffer, end);
    }
    return end;
  }
}
