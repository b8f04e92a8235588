package io.sparktensor.kernels.ir;

import java.util.Arrays;

/** Some axes of one shape. */
public record AxisSet(Shape shape, int mask) {
  public boolean has(int axis) {
    return (mask >> axis & 1) != 0;
  }

  /** Returns the product of these axes' lengths, for a shape that is not empty elsewhere. */
  public int size() {
    long size = 1;
    for (int axis = 0; axis < shape.rank(); axis++) {
      size = Math.min(size * (has(axis) ? shape.length(axis) : 1), Shape.MAX_ELEMENTS);
    }
    return (int) size;
  }

  /** Returns the shape without these axes, or with each of them as 1. */
  public Shape reduced(boolean keepdims) {
    int[] lengths = new int[shape.rank()];
    int rank = 0;
    for (int axis = 0; axis < shape.rank(); axis++) {
      if (keepdims || !has(axis)) {
        lengths[rank++] = has(axis) ? 1 : shape.length(axis);
      }
    }
    return Shape.of(Arrays.copyOf(lengths, rank));
  }
}
