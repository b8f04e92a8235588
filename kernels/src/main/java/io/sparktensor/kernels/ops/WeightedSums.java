package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.AxisSet;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.function.BiFunction;

/** What resizes, filters and warps share: how elements are weighed, added and rounded. */
final class WeightedSums {
  /** Past this many taps, float32 sums and fixed-point weights would lose accuracy. */
  static final int MAX_NARROW_TAPS = 4096;

  private WeightedSums() {}

  /** Tells whether float32 is too narrow to weigh a dtype's elements in. */
  static boolean isWide(DType dtype) {
    return dtype.bytes() >= 4 && dtype != DType.FLOAT32;
  }

  /** Casts to {@code dtype}, to the nearest integer if that is one. */
  static Node rounded(Node t, DType dtype) {
    boolean toWhole = t.dtype().isFloat() && !dtype.isFloat();
    return Casts.cast(toWhole ? Elementwise.of(t.dtype(), t, x -> Term.math("rint", x)) : t, dtype);
  }

  /** Folds the first axis. */
  static Node of(DType dtype, Node elements, Node weights, BiFunction<Term, Term, Fold> fold) {
    return new Reduce(
        dtype,
        List.of(elements, weights),
        new AxisSet(elements.shape(), 1),
        false,
        x -> fold.apply(x.get(0), x.get(1)));
  }

  /** An element of weight 0 does not count, even if it is NaN or infinite. */
  static Fold ofFloats(Term element, Term weight) {
    Term zero = weight.like(0);
    Term product = weight.equalTo(zero).select(zero, element.times(weight));
    return Fold.of(zero, product, Term::plus, sum -> sum);
  }
}
