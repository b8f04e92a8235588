package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;

/** The functions that sort or count. */
final class Orderings {
  private static final Comparator<Element> RISING =
      (a, b) -> a.isNaN() || b.isNaN() ? Boolean.compare(a.isNaN(), b.isNaN()) : a.order(b);

  private Orderings() {}

  static NaiveTensor topValues(Arguments arguments) {
    return top(arguments, arguments.tensor("t").dtype(), List::get);
  }

  static NaiveTensor topIndices(Arguments arguments) {
    return top(arguments, DType.INT64, Orderings::index);
  }

  static NaiveTensor sort(Arguments arguments) {
    return sorted(arguments, RISING, Long.MAX_VALUE, arguments.tensor("t").dtype(), List::get);
  }

  static NaiveTensor argsort(Arguments arguments) {
    return sorted(arguments, RISING, Long.MAX_VALUE, DType.INT64, Orderings::index);
  }

  private static Element index(List<Element> xs, int i) {
    return Element.ofBits(DType.INT64, Objects.checkIndex(i, xs.size()));
  }

  private static NaiveTensor top(
      Arguments arguments, DType dtype, BiFunction<List<Element>, Integer, Element> result) {
    long k = arguments.integer("k", 0);
    Refusal.unless(k >= 0, "k is negative");
    boolean largest = !arguments.has("largest") || arguments.flag("largest");
    return sorted(arguments, largest ? RISING.reversed() : RISING, k, dtype, result);
  }

  private static NaiveTensor sorted(
      Arguments arguments,
      Comparator<Element> order,
      long most,
      DType dtype,
      BiFunction<List<Element>, Integer, Element> result) {
    NaiveTensor t = arguments.tensor("t");
    int axis = Arguments.axis(arguments.integer("axis", -1), t.rank());
    int k = (int) Math.min(most, t.size(axis));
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

  static NaiveTensor searchSorted(Arguments arguments) {
    NaiveTensor sorted = arguments.tensor("sorted");
    NaiveTensor values = arguments.tensor("values");
    Refusal.unless(sorted.rank() == 1, "sorted is no vector");
    DType dtype = Promotion.of(sorted, values);
    List<Element> xs = sorted.cast(dtype).elements();
    Undecided.unless(
        IntStream.range(1, xs.size()).allMatch(i -> RISING.compare(xs.get(i - 1), xs.get(i)) <= 0),
        "it is not sorted");
    int limit = arguments.text("side", "left").equals("left") ? 0 : 1;
    return values.map(
        DType.INT64,
        value ->
            Element.ofBits(
                DType.INT64,
                xs.stream().filter(x -> RISING.compare(x, value.cast(dtype)) < limit).count()));
  }

  static Element median(DType dtype, List<Element> xs) {
    if (xs.isEmpty() || xs.stream().anyMatch(Element::isNaN)) {
      return Element.ofFloat(dtype, Double.NaN);
    }
    return Element.between(
        dtype,
        middle(dtype, xs.stream().mapToDouble(Element::low)),
        middle(dtype, xs.stream().mapToDouble(Element::high)));
  }

  private static double middle(DType dtype, DoubleStream values) {
    double[] sorted = values.sorted().toArray();
    int half = sorted.length / 2;
    return sorted.length % 2 == 1
        ? sorted[half]
        : Formats.round(FloatFolds.accumulator(dtype), sorted[half - 1] + sorted[half]) / 2;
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
    if (arguments.has("weights")) {
      NaiveTensor weights = arguments.tensor("weights").cast(DType.FLOAT64);
      Refusal.unless(Arrays.equals(t.shape(), weights.shape()), "the shapes differ");
      return new NaiveTensor(
          DType.FLOAT64,
          arguments.sizes("length"),
          bin ->
              FloatFolds.sum(
                  DType.FLOAT64,
                  IntStream.range(0, t.count())
                      .filter(i -> t.elements().get(i).bits() == bin[0])
                      .mapToObj(weights.elements()::get)
                      .toList()));
    }
    return new NaiveTensor(
        DType.INT64,
        arguments.sizes("length"),
        bin ->
            Element.ofBits(
                DType.INT64, t.elements().stream().filter(x -> x.bits() == bin[0]).count()));
  }
}
