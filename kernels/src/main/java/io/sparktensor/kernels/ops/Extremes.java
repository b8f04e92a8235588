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

  /** The first of equals wins, and NaN beats every number, as in NumPy. */
  private static Node position(Reduction r, boolean largest) {
    DType dtype = r.dtype();
    return r.fold(
        DType.INT64,
        stored -> {
          Term x = Casts.ordered(dtype, Casts.value(dtype, stored));
          return Fold.of(
              List.of(worst(dtype, x, largest), Term.index(Integer.MAX_VALUE)),
              List.of(x, Term.position()),
              (a, b) -> {
                Term held = a.get(0);
                Term other = b.get(0);
                Term earlier = b.get(1).less(a.get(1));
                Term wins =
                    (largest ? held.less(other) : other.less(held))
                        .or(held.equalTo(other).and(earlier))
                        .or(other.isNan().and(held.isNan().not().or(earlier)));
                return List.of(wins.select(other, held), wins.select(b.get(1), a.get(1)));
              },
              best -> best.get(1).to(Scalar.LONG));
        });
  }

  /** Returns the value that every element beats or equals, as {@link Casts#ordered} has it. */
  private static Term worst(DType dtype, Term like, boolean largest) {
    if (dtype.isFloat()) {
      return Term.real(like.type(), largest ? Double.NEGATIVE_INFINITY : Double.POSITIVE_INFINITY);
    }
    return Casts.ordered(dtype, like.like(largest ? Elements.min(dtype) : Elements.max(dtype)));
  }
}
