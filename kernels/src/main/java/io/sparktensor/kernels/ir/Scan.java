package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.util.List;
import java.util.function.Function;

/** Folds along one axis, and keeps the result after each element. */
public final class Scan extends Node {
  private final int axis;
  private final Fold fold;

  /**
   * The sources share one shape, and {@code fold} gets their stored elements. Its step may use
   * nothing else but constants.
   */
  public Scan(DType dtype, List<Node> sources, int axis, Function<List<Term>, Fold> fold) {
    super(dtype, sources.get(0).shape(), sources);
    requireShape(sources, shape());
    this.axis = axis;
    this.fold = fold.apply(operands(sources));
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
