package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.function.BinaryOperator;

/** Reductions that pick: the least, the greatest, where they are, and any or all. */
public final class Extremes {
  private Extremes() {}

  public static Node min(Reduction r) {
    return extreme(requireElements(r), false);
  }

  public static Node max(Reduction r) {
    return extreme(requireElements(r), true);
  }

  /** As {@link #max}, but no elements give the dtype's lowest value rather than an error. */
  static Node maxOrLowest(Reduction r) {
    return extreme(r, true);
  }

  public static Node any(Reduction r) {
    return extreme(r.over(Casts.cast(r.t(), DType.BOOL)), true);
  }

  public static Node all(Reduction r) {
    return extreme(r.over(Casts.cast(r.t(), DType.BOOL)), false);
  }

  public static Node argmin(Reduction r) {
    return position(requireElements(r), false);
  }

  public static Node argmax(Reduction r) {
    return position(requireElements(r), true);
  }

  private static Reduction requireElements(Reduction r) {
    if (r.axes().size() == 0) {
      throw new TensorException(
          "shape " + r.t().shape() + " has no elements along the axes to reduce");
    }
    return r;
  }

  private static Node extreme(Reduction r, boolean largest) {
    DType dtype = r.dtype();
    BinaryOperator<Term> pick = largest ? Term::max : Term::min;
    return r.fold(
        dtype,
        stored -> {
          Term x = Casts.ordered(dtype, Casts.value(dtype, stored));
          return Fold.of(
              r.skipNan() ? Term.real(x.type(), Double.NaN) : worst(dtype, x, largest),
              x,
              r.skipNan()
                  ? (a, b) -> a.isNan().select(b, b.isNan().select(a, pick.apply(a, b)))
                  : pick,
              best -> Casts.store(dtype, Casts.ordered(dtype, best)));
        });
  }

  /**
   * The first of equals wins, and NaN beats every number, as in NumPy. A NaN that is skipped counts
   * as the worst number, and the state then also tells whether there was anything else.
   */
  private static Node position(Reduction r, boolean largest) {
    DType dtype = r.dtype();
    int parts = r.skipNan() ? 3 : 2;
    Node found =
        r.fold(
            DType.INT64,
            stored -> {
              Term x = Casts.ordered(dtype, Casts.value(dtype, stored));
              Term worst = worst(dtype, x, largest);
              return Fold.of(
                  List.of(worst, Term.index(Integer.MAX_VALUE), Term.integer(Scalar.INT, 0))
                      .subList(0, parts),
                  r.skipNan()
                      ? List.of(
                          x.isNan().select(worst, x),
                          Term.position(),
                          x.isNan().not().to(Scalar.INT))
                      : List.of(x, Term.position()),
                  (a, b) -> {
                    Term held = a.get(0);
                    Term other = b.get(0);
                    Term earlier = b.get(1).less(a.get(1));
                    Term wins =
                        (largest ? held.less(other) : other.less(held))
                            .or(held.equalTo(other).and(earlier))
                            .or(other.isNan().and(held.isNan().not().or(earlier)));
                    Term best = wins.select(other, held);
                    Term at = wins.select(b.get(1), a.get(1));
                    return r.skipNan()
                        ? List.of(best, at, a.get(2).or(b.get(2)))
                        : List.of(best, at);
                  },
                  state -> {
                    Term at = state.get(1).to(Scalar.LONG);
                    return r.skipNan() ? state.get(2).isNonZero().select(at, at.like(-1)) : at;
                  });
            });
    return !r.skipNan() || found.isEmpty()
        ? found
        : Conditions.integersWithin(
            found,
            new Operand.Strong(found),
            0,
            Long.MAX_VALUE,
            largest ? "tensor_argmax" : "tensor_argmin",
            none ->
                "a slice of shape "
                    + r.t().shape()
                    + " holds only NaN, so skip_nan leaves no position");
  }

  /** Returns the value that every element beats or equals, as {@link Casts#ordered} has it. */
  private static Term worst(DType dtype, Term like, boolean largest) {
    if (dtype.isFloat()) {
      return Term.real(like.type(), largest ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY);
    }
    return Casts.ordered(dtype, like.like(largest ? Elements.min(dtype) : Elements.max(dtype)));
  }
}
