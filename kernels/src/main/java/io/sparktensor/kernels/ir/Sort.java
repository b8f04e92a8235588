package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.util.List;

/** The positions of the smallest int64 keys along one axis, in order, the first of equals first. */
public final class Sort extends Node {
  private final int axis;
  private final int bits;

  /**
   * {@code count} is at most the axis's length. Keys have 64 {@code bits}, or else they are not
   * negative and have at most so many.
   */
  public Sort(Node keys, int bits, int axis, int count) {
    super(DType.INT64, keys.shape().with(axis, count), List.of(keys));
    this.axis = axis;
    this.bits = bits;
  }

  public int axis() {
    return axis;
  }

  public int bits() {
    return bits;
  }

  @Override
  public List<Term> terms() {
    return List.of();
  }

  @Override
  public int variant() {
    return bits * Shape.MAX_RANK + axis;
  }
}
