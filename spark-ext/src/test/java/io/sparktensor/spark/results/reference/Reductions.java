package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * Gathers the elements that each element of a reduction's result folds, and folds the exact ones.
 */
final class Reductions {
  private Reductions() {}

  static NaiveTensor sum(Arguments arguments) {
    DType dtype = sumType(arguments);
    return reduce(arguments, dtype, xs -> sum(dtype, xs));
  }

  static Element sum(DType dtype, List<Element> xs) {
    return dtype.isFloat()
        ? FloatFolds.sum(dtype, xs)
        : Element.ofBits(dtype, xs.stream().mapToLong(Element::bits).sum());
  }

  static NaiveTensor product(Arguments arguments) {
    DType dtype = sumType(arguments);
    return reduce(
        arguments,
        dtype,
        xs ->
            dtype.isFloat()
                ? FloatFolds.product(dtype, xs)
                : Element.ofBits(
                    dtype, xs.stream().mapToLong(Element::bits).reduce(1, (a, b) -> a * b)));
  }

  /** A reduction whose result has the dtype of a mean. */
  static NaiveTensor inFloats(Arguments arguments, BiFunction<DType, List<Element>, Element> fold) {
    DType dtype = Promotion.ofMean(arguments.tensor("t").dtype());
    return reduce(arguments, dtype, xs -> fold.apply(dtype, xs));
  }

  /** The variance, or with {@code root} the standard deviation. */
  static NaiveTensor spread(Arguments arguments, boolean root) {
    long ddof = arguments.integer("ddof", 0);
    boolean skipsNaN = arguments.flag("skip_nan") && arguments.tensor("t").dtype().isFloat();
    return inFloats(
        arguments,
        (dtype, xs) ->
            // Without degrees of freedom, nanvar gives NaN where var divides by zero.
            skipsNaN && xs.size() <= ddof
                ? Element.ofFloat(dtype, Double.NaN)
                : FloatFolds.spread(dtype, xs, ddof, root));
  }

  static NaiveTensor any(Arguments arguments) {
    return reduce(
        arguments, DType.BOOL, xs -> Element.ofTruth(xs.stream().anyMatch(Reductions::isTrue)));
  }

  static NaiveTensor all(Arguments arguments) {
    return reduce(
        arguments, DType.BOOL, xs -> Element.ofTruth(xs.stream().allMatch(Reductions::isTrue)));
  }

  /** The maximum if {@code sign} is 1, the minimum if it is -1. */
  static NaiveTensor extreme(Arguments arguments, int sign) {
    refuseEmptyAxes(arguments);
    DType dtype = arguments.tensor("t").dtype();
    return reduce(
        arguments,
        dtype,
        xs -> dtype.isFloat() ? FloatFolds.extreme(dtype, xs, sign) : xs.get(winner(xs, sign)));
  }

  static NaiveTensor argExtreme(Arguments arguments, int sign) {
    refuseEmptyAxes(arguments);
    boolean skipsNaN = arguments.flag("skip_nan");
    Map<String, Object> keepingNaN = new HashMap<>(arguments.values());
    keepingNaN.remove("skip_nan");
    return reduce(
        new Arguments(keepingNaN),
        DType.INT64,
        xs -> Element.ofBits(DType.INT64, winner(skipsNaN ? withNaNLosing(xs, sign) : xs, sign)));
  }

  /** {@code nanargmax} puts an infinity in each NaN's place. */
  private static List<Element> withNaNLosing(List<Element> xs, int sign) {
    Refusal.unless(!xs.stream().allMatch(Element::isNaN), "a slice holds only NaN");
    return xs.stream()
        .map(x -> x.isNaN() ? Element.nearest(x.dtype(), -sign * Double.POSITIVE_INFINITY) : x)
        .toList();
  }

  /** The position of the first NaN, or else of the first extreme. */
  private static int winner(List<Element> xs, int sign) {
    int best = 0;
    for (int i = 0; i < xs.size(); i++) {
      Element x = xs.get(i);
      if (x.isNaN()) {
        return i;
      }
      Element leader = xs.get(best);
      int order =
          x.dtype().isFloat()
              ? Double.compare(x.low() + 0.0, leader.low() + 0.0)
              : x.whole().compareTo(leader.whole());
      best = sign * order > 0 ? i : best;
    }
    Element winner = xs.get(best);
    for (int i = 0; i < xs.size(); i++) {
      Element x = xs.get(i);
      Undecided.unless(
          i == best
              || (x.isOneValue() && winner.isOneValue())
              || x.high() < winner.low()
              || winner.high() < x.low(),
          "rounding decides the winner");
    }
    return best;
  }

  private static boolean isTrue(Element x) {
    return x.cast(DType.BOOL).bits() != 0;
  }

  static DType sumType(Arguments arguments) {
    DType dtype = arguments.tensor("t").dtype();
    return dtype.isFloat() ? dtype : dtype.isUnsignedInteger() ? DType.UINT64 : DType.INT64;
  }

  private static void refuseEmptyAxes(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    Refusal.unless(axes(arguments).stream().allMatch(axis -> t.size(axis) > 0), "an empty axis");
  }

  private static List<Integer> axes(Arguments arguments) {
    int rank = arguments.tensor("t").rank();
    String name = arguments.has("axis") ? "axis" : "axes";
    return Arrays.stream(arguments.axes(name, rank, rank)).boxed().toList();
  }

  static NaiveTensor reduce(
      Arguments arguments, DType dtype, Function<List<Element>, Element> fold) {
    NaiveTensor t = arguments.tensor("t");
    List<Integer> axes = axes(arguments);
    int[] kept = IntStream.range(0, t.rank()).map(k -> axes.contains(k) ? 1 : t.size(k)).toArray();
    int[] folded =
        IntStream.range(0, t.rank()).map(k -> axes.contains(k) ? t.size(k) : 1).toArray();
    List<int[]> offsets = NaiveTensor.indices(folded);
    List<Element> results = new ArrayList<>();
    for (int[] origin : NaiveTensor.indices(kept)) {
      List<Element> xs = new ArrayList<>();
      for (int[] offset : offsets) {
        int[] index = new int[t.rank()];
        Arrays.setAll(index, k -> origin[k] + offset[k]);
        xs.add(t.get(index));
      }
      if (arguments.flag("skip_nan")) {
        xs.removeIf(Element::isNaN);
      }
      results.add(fold.apply(xs));
    }
    int[] shape =
        IntStream.range(0, t.rank())
            .filter(k -> arguments.flag("keepdims") || !axes.contains(k))
            .map(k -> kept[k])
            .toArray();
    return NaiveTensor.of(dtype, shape, results);
  }
}
