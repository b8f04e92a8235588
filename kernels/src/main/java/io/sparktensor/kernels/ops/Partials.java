package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.function.UnaryOperator;

/**
 * What the aggregates need to know of some rows, stacked along the axis to fold, which is kept.
 * Nothing is rounded to the rows' dtype. What a dtype has no use for is empty, and so costs no
 * kernel.
 */
public final class Partials {
  private Partials() {}

  /** Adds in float64, and never wraps. The sum of fewer than 2^21 narrow integers is exact. */
  public static Node total(Reduction r) {
    DType dtype = r.dtype();
    if (isWide(dtype)) {
      return Sums.sum(r.over(Casts.cast(r.t(), DType.FLOAT64)));
    }
    return r.fold(
        DType.FLOAT64,
        stored -> {
          Term x =
              dtype.isFloat()
                  ? Casts.toDouble(dtype, stored)
                  : Casts.value(dtype, stored).to(Scalar.LONG);
          return Fold.of(x.like(0), r.unlessSkipped(x, x, 0), Term::plus, Partials::asDouble);
        });
  }

  /** Adds the integers whose {@link #total} may be rounded. */
  public static Node wrapped(Reduction r) {
    return isWide(r.dtype()) && !r.dtype().isFloat() ? Sums.sum(r) : nothing();
  }

  /** Counts, as int32, the floats that are not NaN. */
  public static Node present(Reduction r) {
    if (!r.dtype().isFloat()) {
      return nothing();
    }
    return r.fold(
        DType.INT32,
        stored -> {
          Term one = Casts.value(r.dtype(), stored).isNan().not().to(Scalar.INT);
          return Fold.of(one.like(0), one, Term::plus, count -> count);
        });
  }

  /** Adds the squared distances from the centre, which is the total over the count. */
  public static Node squares(Reduction r, Node total, Node present) {
    return distances(r, total, present, distance -> distance.times(distance));
  }

  /**
   * Adds the distances from the centre, where elements are precise enough for its rounding to show.
   */
  public static Node residual(Reduction r, Node total, Node present) {
    return isWide(r.dtype()) ? distances(r, total, present, distance -> distance) : nothing();
  }

  /** Adds the distances from the centre, whatever the dtype. */
  public static Node deviations(Reduction r, Node total) {
    return distances(r, total, nothing(), distance -> distance);
  }

  /**
   * Multiplies a matrix of rows, less their mean, with its own transpose. The mean is taken off in
   * two steps, the centre and then what {@link #deviations} shows it to have missed.
   */
  public static Node products(Reduction r, Node total, Node deviations) {
    Node centred = Casts.cast(r.t(), DType.FLOAT64);
    for (Node sums : List.of(total, deviations)) {
      centred = Arithmetic.combine(centred, mean(r, sums), Term::minus);
    }
    return Matrices.multiply(
        new Operand.Strong(Movement.transpose(centred, Axes.of(1, 0))),
        List.of(),
        new Operand.Strong(centred),
        List.of());
  }

  private static Node mean(Reduction r, Node sums) {
    return Elementwise.of(
        DType.FLOAT64, sums, sum -> sum.over(asDouble(Term.parameter(r.axes().size()))));
  }

  private static Node distances(Reduction r, Node total, Node present, UnaryOperator<Term> addend) {
    Node centre =
        r.skipNan()
            ? Elementwise.of(DType.FLOAT64, total, present, (sum, n) -> sum.over(asDouble(n)))
            : mean(r, total);
    return new Reduce(
        DType.FLOAT64,
        List.of(r.t(), Movement.spread(centre, r.axes())),
        r.axes(),
        r.keepdims(),
        stored -> {
          Term x = Casts.toDouble(r.dtype(), stored.get(0));
          Term step = r.unlessSkipped(x, addend.apply(x.minus(stored.get(1))), 0);
          return Fold.of(x.like(0), step, Term::plus, sum -> sum);
        });
  }

  private static boolean isWide(DType dtype) {
    return dtype.bytes() == Long.BYTES;
  }

  private static Term asDouble(Term number) {
    return number.to(Scalar.DOUBLE);
  }

  private static Node nothing() {
    return new Elementwise(
        DType.INT64, Shape.of(0), List.of(), none -> Term.integer(Scalar.LONG, 0));
  }
}
