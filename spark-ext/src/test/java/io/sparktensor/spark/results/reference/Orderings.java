package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** The functions that sort or count. */
final class Orderings {
  private Orderings() {}

  static NaiveTensor topValues(Arguments arguments) {
    return top(arguments, arguments.tensor("t").dtype(), List::get);
  }

  static NaiveTensor topIndices(Arguments arguments) {
    return top(arguments, DType.INT64, (xs, i) -> Element.ofBits(DType.INT64, i));
  }

  private static NaiveTensor top(
      Arguments arguments, DType dtype, BiFunction<List<Element>, Integer, Element> result) {
    NaiveTensor t = arguments.tensor("t");
    int axis = Arguments.axis(arguments.integer("axis", -1), t.rank());
    Refusal.unless(arguments.integer("k", 0) >= 0, "k is negative");
    int k = (int) Math.min(arguments.integer("k", 0), t.size(axis));
    Comparator<Element> rising =
        (a, b) -> a.isNaN() || b.isNaN() ? Boolean.compare(a.isNaN(), b.isNaN()) : a.order(b);
    Comparator<Element> order =
        !arguments.has("largest") || arguments.flag("largest") ? rising.reversed() : rising;
    return Lanes.map(
        t,
        axis,
        dtype,
        k,
        xs ->
            IntStream.range(0, xs.size())
                .boxed()
                .sorted(Comparator.comparing(xs::get, order))
                .limit(k)
                .map(i -> result.apply(xs, i))
                .toList());
  }

  static NaiveTensor quantile(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    Undecided.unless(t.dtype() != DType.BOOL, "NumPy cannot subtract bools");
    DType dtype = Promotion.ofMean(t.dtype());
    NaiveTensor q = arguments.tensor("q");
    List<Element> results = new ArrayList<>();
    int[] shape = {};
    for (Element share : q.elements()) {
      Refusal.unless(0 <= share.low() && share.low() <= 1, "q is not from 0 to 1");
      NaiveTensor one =
          Reductions.reduce(
              arguments,
              dtype,
              xs -> {
                Undecided.unless(t.count() > 0, "NumPy fails on some empty lanes, but not on all");
                return quantile(dtype, xs, share.low());
              });
      results.addAll(one.elements());
      shape = one.shape();
    }
    return NaiveTensor.of(dtype, Rearrangements.spliced(shape, 0, 0, q.shape()), results);
  }

  /** No order statistic falls when an element rises, so the bounds can be sorted on their own. */
  private static Element quantile(DType dtype, List<Element> xs, double q) {
    if (xs.isEmpty() || xs.stream().anyMatch(Element::isNaN)) {
      return Element.ofFloat(dtype, Double.NaN);
    }
    double[] lows = xs.stream().mapToDouble(Element::low).sorted().toArray();
    double[] highs = xs.stream().mapToDouble(Element::high).sorted().toArray();
    double position = q * (xs.size() - 1);
    int below = (int) position;
    int above = Math.min(below + 1, xs.size() - 1);
    double scale = Math.max(Math.abs(lows[below]), Math.abs(highs[above]));
    Undecided.unless(Double.isFinite(scale), "NumPy's interpolation may subtract infinities");
    double share = position - below;
    // The difference, of up to twice the scale, the share, their product and the sum each round.
    double error = share == 0 ? 0 : 2 * 7 * FloatFolds.roundoff(dtype) * scale;
    return Element.between(
        dtype,
        lows[below] + (lows[above] - lows[below]) * share - error,
        highs[below] + (highs[above] - highs[below]) * share + error);
  }

  static NaiveTensor binCount(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    Refusal.unless(!t.dtype().isFloat(), "floats cannot be counted");
    return new NaiveTensor(
        DType.INT64,
        arguments.sizes("length"),
        bin ->
            Element.ofBits(
                DType.INT64, t.elements().stream().filter(x -> x.bits() == bin[0]).count()));
  }
}
