package io.sparktensor.kernels.ir;

import java.util.List;

/** A tensor that is already in memory. */
public final class Input extends Node {
  private final int ordinal;

  /** Reads the batch's input {@code ordinal}, or, if it is negative, constant {@code ~ordinal}. */
  public Input(int ordinal, TensorType type) {
    super(type.dtype(), type.shape(), List.of());
    this.ordinal = ordinal;
  }

  public int ordinal() {
    return ordinal;
  }

  @Override
  public List<Term> terms() {
    return List.of();
  }

  @Override
  public int variant() {
    return ordinal;
  }
}
