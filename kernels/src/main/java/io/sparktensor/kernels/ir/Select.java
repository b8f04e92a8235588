package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.util.List;

/** The int64 keys that sorting along one axis would put at some ranks, found without sorting. */
public final class Select extends Node {
  private final int axis;
  private final int bits;

  /**
   * The keys are as a {@link Sort}'s. The {@code ranks} are int32 and within the axis, and their
   * shape differs from the keys' in that axis alone.
   */
  public Select(Node keys, int bits, int axis, Node ranks) {
    super(DType.INT64, ranks.shape(), List.of(keys, ranks));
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
