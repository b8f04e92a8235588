package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.util.List;

/** Counts how often each bin occurs in an int32 tensor that is not empty. -1 is no bin. */
public final class Histogram extends Node {
  public Histogram(Node bins, int length) {
    super(DType.INT64, Shape.of(length), List.of(bins));
  }

  @Override
  public List<Term> terms() {
    return List.of();
  }

  @Override
  public int variant() {
    return 0;
  }
}
