package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.util.List;
import java.util.function.Function;

/** Folds some axes of its sources, which share one shape. */
public final class Reduce extends Node {
  private final AxisSet axes;
  private final boolean keepdims;
  private final Fold fold;

  /** {@code fold} gets the sources' stored elements. */
  public Reduce(
      DType dtype,
      List<Node> sources,
      AxisSet axes,
      boolean keepdims,
      Function<List<Term>, Fold> fold) {
    super(dtype, axes.reduced(keepdims), sources);
    requireShape(sources, axes.shape());
    this.axes = axes;
    this.keepdims = keepdims;
    this.fold = fold.apply(operands(sources));
  }

  public AxisSet axes() {
    return axes;
  }

  public boolean keepdims() {
    return keepdims;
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
    return axes.mask() << 1 | (keepdims ? 1 : 0);
  }
}
