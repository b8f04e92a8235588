package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Scaling along an axis, and measures between vectors. Each gives the dtype of a mean. */
public final class Similarity {
  private Similarity() {}

  public static Node softmax(Node t, long axis) {
    DType dtype = Promotion.ofMean(t.dtype());
    DType working = dtype == DType.FLOAT64 ? dtype : DType.FLOAT32;
    Reduction r = along(Casts.cast(t, working), axis, true);
    Node powers =
        Elementwise.of(
            working,
            r.t(),
            Movement.spread(Extremes.maxOrLowest(r), r.axes()),
            (x, top) -> Term.math("exp", x.minus(top)));
    return Elementwise.of(
        dtype,
        powers,
        Movement.spread(Sums.sum(r.over(powers)), r.axes()),
        (power, total) -> Casts.store(dtype, power.over(total)));
  }

  public static Node l2Normalize(Node t, long axis) {
    DType dtype = Promotion.ofMean(t.dtype());
    Reduction r = along(t, axis, true);
    // A float64 reciprocal has bits to spare for narrower floats, and saves a division each.
    boolean divides = dtype == DType.FLOAT64;
    Node scale =
        Sums.of(
            r,
            DType.FLOAT64,
            List.of(t),
            x -> List.of(x.get(0).times(x.get(0))),
            sums -> {
              Term norm = orOne(Term.math("sqrt", sums.get(0)));
              return divides ? norm : norm.like(1).over(norm);
            });
    return Elementwise.of(
        dtype,
        t,
        Movement.spread(scale, r.axes()),
        (stored, by) -> {
          Term x = Casts.toDouble(t.dtype(), stored);
          return Casts.store(dtype, divides ? x.over(by) : x.times(by));
        });
  }

  /** The norms are those of an operand that {@link CosineProducts} has prepared, if any. */
  public static Node cosine(
      Operand a, List<Node> normsOfA, Operand b, List<Node> normsOfB, long axis) {
    DType dtype = Promotion.ofMean(Promotion.of(a, b));
    Node byProducts = null;
    if (!normsOfB.isEmpty()) {
      byProducts = CosineProducts.of(a.as(dtype), b.tensor(), normsOfB.get(0), axis);
    } else if (!normsOfA.isEmpty()) {
      byProducts = CosineProducts.of(b.as(dtype), a.tensor(), normsOfA.get(0), axis);
    }
    if (byProducts != null) {
      return byProducts;
    }
    return measure(
        a,
        b,
        axis,
        (x, y) -> List.of(x.times(y), x.times(x), y.times(y)),
        sums ->
            cosine(sums.get(0), Term.math("sqrt", sums.get(1)), Term.math("sqrt", sums.get(2))));
  }

  /** Gives 0 beside a zero vector. Rounding never takes it past 1 or -1, and a NaN stays. */
  static Term cosine(Term dot, Term normOfA, Term normOfB) {
    return dot.over(orOne(normOfA).times(orOne(normOfB))).min(dot.like(1)).max(dot.like(-1));
  }

  public static Node l2Distance(Operand a, Operand b, long axis) {
    return measure(
        a,
        b,
        axis,
        (x, y) -> {
          Term difference = x.minus(y);
          return List.of(difference.times(difference));
        },
        sums -> Term.math("sqrt", sums.get(0)));
  }

  private static Node measure(
      Operand a,
      Operand b,
      long axis,
      BiFunction<Term, Term, List<Term>> addends,
      Function<List<Term>, Term> finish) {
    DType dtype = Promotion.ofMean(Promotion.of(a, b));
    List<Node> sides = Movement.broadcastAll(List.of(a.as(dtype), b.as(dtype)));
    return Sums.of(
        along(sides.get(0), axis, false),
        dtype,
        sides,
        x -> addends.apply(x.get(0), x.get(1)),
        finish);
  }

  private static Term orOne(Term norm) {
    return norm.isNonZero().select(norm, norm.like(1));
  }

  private static Reduction along(Node t, long axis, boolean keepdims) {
    return new Reduction(t, Axes.of(axis).orAll(t.shape()), keepdims, false);
  }
}
