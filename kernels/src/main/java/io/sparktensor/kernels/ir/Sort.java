package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.util.List;

/** The positions of the smallest int64 keys along one axis, in order, the first of equals first. */
public final class Sort extends Node {
  private final int axis;

  /** {@code count} is at most the axis's length. */
  public Sort(Node keys, int axis, int count) {
    super(DType.INT64, keys.shape().with(axis, count), List.of(keys));
    this.axis = axis;
  }

  public int axis() {
    return axis;
  }

  @Override
  public List<Term> terms() {
    return List.of();
  }

  @Override
  public int variant() {
    return axis;
  }
}
