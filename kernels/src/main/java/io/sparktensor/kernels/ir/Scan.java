package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.util.List;
import java.util.function.Function;

/** Folds along one axis, and keeps the result after each element. */
public final class Scan extends Node {
  private final int axis;
  private final Fold fold;

  /** {@code fold} gets the source's stored element. */
  public Scan(DType dtype, Node source, int axis, Function<Term, Fold> fold) {
    super(dtype, source.shape(), List.of(source));
    this.axis = axis;
    this.fold = fold.apply(operands(List.of(source)).get(0));
  }

  public int axis() {
    return axis;
  }

  public Fold fold() {
    return fold;
  }

  @Override
  public List<Term> terms() {
    return fold.terms();
  }

  @Override
  public int variant() {
    return axis;
  }
}
