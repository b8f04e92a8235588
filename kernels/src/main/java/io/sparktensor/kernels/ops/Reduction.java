package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.AxisSet;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.function.Function;

/** What every reduction is asked: the tensor, its axes to fold, and whether NaN is passed over. */
public record Reduction(Node t, AxisSet axes, boolean keepdims, boolean skipNan) {
  public Reduction {
    skipNan &= t.dtype().isFloat();
  }

  public DType dtype() {
    return t.dtype();
  }

  Reduction keepingDims() {
    return new Reduction(t, axes, true, skipNan);
  }

  Reduction over(Node other) {
    return new Reduction(other, axes, keepdims, skipNan);
  }

  /** {@code fold} gets the stored element. */
  Node fold(DType result, Function<Term, Fold> fold) {
    return new Reduce(result, List.of(t), axes, keepdims, x -> fold.apply(x.get(0)));
  }

  /** Returns {@code term}, or {@code neutral} where {@code element} is a NaN to pass over. */
  Term unlessSkipped(Term element, Term term, long neutral) {
    return skipNan ? element.isNan().select(term.like(neutral), term) : term;
  }
}
