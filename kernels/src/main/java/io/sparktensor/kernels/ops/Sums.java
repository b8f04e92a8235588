package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Scan;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * Reductions that add or multiply. Floats accumulate in float64; where the elements are themselves
 * that precise, the sum also carries its rounding error, so that length costs no accuracy.
 */
public final class Sums {
  /** Gives a result from the number of elements that counted and the sum of each addend. */
  private interface Finish {
    Term of(Term count, List<Term> sums);
  }

  private Sums() {}

  public static Node sum(Reduction r) {
    return r.dtype().isFloat()
        ? sumOf(r, r.dtype(), x -> x, (count, sums) -> sums.get(0))
        : wrapping(r, 0, Term::plus);
  }

  public static Node product(Reduction r) {
    if (!r.dtype().isFloat()) {
      return wrapping(r, 1, Term::times);
    }
    return r.fold(
        r.dtype(),
        stored -> {
          Term x = Casts.toDouble(r.dtype(), stored);
          return Fold.of(
              x.like(1), r.unlessSkipped(x, x, 1), Term::times, p -> Casts.store(r.dtype(), p));
        });
  }

  public static Node mean(Reduction r) {
    return mean(r, Promotion.ofMean(r.dtype()));
  }

  private static Node mean(Reduction r, DType dtype) {
    return sumOf(r, dtype, x -> x, (count, sums) -> sums.get(0).over(count));
  }

  public static Node l1Norm(Reduction r) {
    return sumOf(r, Promotion.ofMean(r.dtype()), Term::abs, (count, sums) -> sums.get(0));
  }

  public static Node l2Norm(Reduction r) {
    return sumOf(
        r,
        Promotion.ofMean(r.dtype()),
        x -> x.times(x),
        (count, sums) -> Term.math("sqrt", sums.get(0)));
  }

  public static Node variance(Reduction r, long ddof) {
    return spread(r, ddof, variance -> variance);
  }

  public static Node deviation(Reduction r, long ddof) {
    return spread(r, ddof, variance -> Term.math("sqrt", variance));
  }

  /**
   * Sums squared distances from a centre. For narrow elements the first one will do, in one pass:
   * float64 has bits to spare for the correction. Wide ones get their mean first, as in NumPy.
   */
  private static Node spread(Reduction r, long ddof, UnaryOperator<Term> finish) {
    boolean onePass = !r.skipNan() && (r.dtype().bytes() <= 2 || r.dtype() == DType.FLOAT32);
    Node centre = Movement.spread(onePass ? r.t() : mean(r.keepingDims(), DType.FLOAT64), r.axes());
    Term lost = Casts.parameter((double) ddof);
    return sums(
        r,
        Promotion.ofMean(r.dtype()),
        List.of(r.t(), centre),
        !onePass,
        x -> {
          Term distance = x.get(0).minus(x.get(1));
          Term square = distance.times(distance);
          return onePass ? List.of(square, distance) : List.of(square);
        },
        (count, sums) -> {
          Term zero = count.like(0);
          Term squares = sums.get(0);
          if (onePass) {
            Term shift = sums.get(1);
            squares = squares.minus(shift.times(shift).over(count.max(count.like(1)))).max(zero);
          }
          Term freedom = count.minus(lost).max(zero);
          Term variance = squares.over(freedom);
          // numpy.nanvar gives NaN where numpy.var divides by zero.
          Term nan = Term.real(Scalar.DOUBLE, Double.NaN);
          return finish.apply(r.skipNan() ? freedom.equalTo(zero).select(nan, variance) : variance);
        });
  }

  /** Computes log(sum(exp(t))) about the largest element, so that nothing overflows. */
  public static Node logSumExp(Reduction asked) {
    DType dtype = Promotion.ofMean(asked.dtype());
    DType working = dtype == DType.FLOAT64 ? dtype : DType.FLOAT32;
    Reduction r = asked.over(Casts.cast(asked.t(), working));
    Node shift =
        Elementwise.of(
            working, Extremes.maxOrLowest(r.keepingDims()), x -> x.isFinite().select(x, x.like(0)));
    Node powers =
        Elementwise.of(
            working,
            r.t(),
            Movement.spread(shift, r.axes()),
            (x, top) -> Term.math("exp", x.minus(top)));
    Node total = sumOf(r.over(powers), DType.FLOAT64, x -> x, (count, sums) -> sums.get(0));
    return Elementwise.of(
        dtype,
        total,
        Reindex.reshaping(shift, total.shape()),
        (sum, top) -> Casts.store(dtype, Term.math("log", sum).plus(top.to(Scalar.DOUBLE))));
  }

  /** Gives the sum so far at each place along an axis. */
  public static Node running(Node t, long axis) {
    DType dtype = Promotion.ofSum(t.dtype());
    return new Scan(
        dtype,
        List.of(t),
        Axes.resolve(axis, t.shape()),
        stored -> {
          Term x =
              dtype.isFloat()
                  ? Casts.toDouble(dtype, stored.get(0))
                  : Casts.value(t.dtype(), stored.get(0)).to(Scalar.LONG);
          Term nothing = dtype.isFloat() ? Term.real(Scalar.DOUBLE, -0.0) : x.like(0);
          return Fold.of(nothing, x, Term::plus, total -> Casts.store(dtype, total));
        });
  }

  /**
   * Gives the sum so far of a float64 vector, which starts anew with each group. The int32 {@code
   * groups} rise from 0 or more, so of two states the higher group's is the later.
   */
  static Node runningWithin(Node t, Node groups) {
    return new Scan(
        DType.FLOAT64,
        List.of(t, groups),
        0,
        stored -> {
          Term x = stored.get(0);
          Term zero = x.like(0);
          return Fold.of(
              List.of(zero, zero, stored.get(1).like(0)),
              List.of(x, zero, stored.get(1)),
              (a, b) -> {
                Term group = a.get(2).max(b.get(2));
                UnaryOperator<List<Term>> kept =
                    state ->
                        state.subList(0, 2).stream()
                            .map(part -> state.get(2).equalTo(group).select(part, zero))
                            .toList();
                List<Term> sum = added(kept.apply(a), kept.apply(b), 1);
                return List.of(sum.get(0), sum.get(1), group);
              },
              state -> corrected(state, 1, 1).get(0));
        });
  }

  /**
   * Gives {@code finish} the sums of {@code addends}, which gets the sources' elements as doubles,
   * or small integers as longs.
   */
  static Node of(
      Reduction r,
      DType dtype,
      List<Node> sources,
      UnaryOperator<List<Term>> addends,
      Function<List<Term>, Term> finish) {
    return sums(r, dtype, sources, isWide(r.dtype()), addends, (count, sums) -> finish.apply(sums));
  }

  private static boolean isWide(DType dtype) {
    return dtype.bytes() >= 4 && dtype != DType.FLOAT32;
  }

  private static Node wrapping(Reduction r, long start, BinaryOperator<Term> merge) {
    return r.fold(
        Promotion.ofSum(r.dtype()),
        stored -> {
          Term x = Casts.value(r.dtype(), stored).to(Scalar.LONG);
          return Fold.of(x.like(start), x, merge, total -> total);
        });
  }

  private static Node sumOf(Reduction r, DType dtype, UnaryOperator<Term> addend, Finish finish) {
    return sums(
        r, dtype, List.of(r.t()), isWide(r.dtype()), x -> List.of(addend.apply(x.get(0))), finish);
  }

  /**
   * The state is each sum, then each sum's error if {@code compensated}, then the count if it
   * varies.
   */
  private static Node sums(
      Reduction r,
      DType dtype,
      List<Node> sources,
      boolean compensated,
      UnaryOperator<List<Term>> addends,
      Finish finish) {
    // Even squares of 16 bits add up exactly in a long, and without a conversion each.
    boolean whole =
        sources.stream()
            .allMatch(source -> !source.dtype().isFloat() && source.dtype().bytes() <= 2);
    return new Reduce(
        dtype,
        sources,
        r.axes(),
        r.keepdims(),
        stored -> {
          List<Term> values = new ArrayList<>();
          for (int i = 0; i < sources.size(); i++) {
            DType own = sources.get(i).dtype();
            values.add(
                whole
                    ? Casts.value(own, stored.get(i)).to(Scalar.LONG)
                    : Casts.toDouble(own, stored.get(i)));
          }
          Term x = values.get(0);
          List<Term> step = new ArrayList<>();
          addends.apply(values).forEach(addend -> step.add(r.unlessSkipped(x, addend, 0)));
          int sums = step.size();
          int errors = compensated ? sums : 0;
          step.addAll(Collections.nCopies(errors, x.like(0)));
          if (r.skipNan()) {
            step.add(r.unlessSkipped(x, x.like(1), 0));
          }
          return Fold.of(
              Collections.nCopies(step.size(), x.like(0)),
              step,
              (a, b) -> added(a, b, errors),
              state -> {
                Term count =
                    r.skipNan()
                        ? state.get(sums + errors)
                        : Term.parameter(r.axes().size()).to(Scalar.DOUBLE);
                return Casts.store(dtype, finish.of(count, corrected(state, sums, errors)));
              });
        });
  }

  private static List<Term> added(List<Term> a, List<Term> b, int errors) {
    List<Term> merged = new ArrayList<>();
    for (int i = 0; i < a.size(); i++) {
      merged.add(a.get(i).plus(b.get(i)));
    }
    for (int i = 0; i < errors; i++) {
      // Knuth's two-sum: exactly what the addition rounded away.
      Term ofB = merged.get(i).minus(a.get(i));
      Term error = a.get(i).minus(merged.get(i).minus(ofB)).plus(b.get(i).minus(ofB));
      merged.set(errors + i, a.get(errors + i).plus(b.get(errors + i).plus(error)));
    }
    return merged;
  }

  private static List<Term> corrected(List<Term> state, int sums, int errors) {
    List<Term> totals = new ArrayList<>(state.subList(0, sums));
    totals.replaceAll(total -> total.to(Scalar.DOUBLE));
    for (int i = 0; i < errors; i++) {
      // Beside an infinity the error is NaN, and means nothing.
      Term error = state.get(sums + i);
      totals.set(i, totals.get(i).plus(error.isFinite().select(error, error.like(0))));
    }
    return totals;
  }
}
