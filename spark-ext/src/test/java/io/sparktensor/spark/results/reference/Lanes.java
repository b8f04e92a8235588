package io.sparktensor.spark.results.reference;

import static io.sparktensor.spark.results.reference.Rearrangements.spliced;

import io.sparktensor.kernels.DType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;

/** The functions that turn each lane, the elements along one axis, into another lane. */
final class Lanes {
  private Lanes() {}

  /** Replaces each lane with the {@code length} elements that {@code function} gives for it. */
  static NaiveTensor map(
      NaiveTensor t, int axis, DType dtype, int length, UnaryOperator<List<Element>> function) {
    Map<String, List<Element>> results = new HashMap<>();
    return new NaiveTensor(
        dtype,
        spliced(t.shape(), axis, axis + 1, length),
        index ->
            results
                .computeIfAbsent(
                    Arrays.toString(spliced(index, axis, axis + 1)),
                    unused -> function.apply(t.lane(index, axis)))
                .get(index[axis]));
  }

  static NaiveTensor cumulativeSum(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    int axis = Arguments.axis(arguments.integer("axis", 0), t.rank());
    DType dtype = Reductions.sumType(arguments);
    return map(
        t,
        axis,
        dtype,
        t.size(axis),
        xs ->
            IntStream.rangeClosed(1, xs.size())
                .mapToObj(end -> Reductions.sum(dtype, xs.subList(0, end)))
                .toList());
  }

  static NaiveTensor softmax(Arguments arguments) {
    return inFloats(arguments, Lanes::softmax);
  }

  static NaiveTensor l2Normalize(Arguments arguments) {
    return inFloats(arguments, Lanes::l2Normalize);
  }

  private static NaiveTensor inFloats(Arguments arguments, UnaryOperator<List<Element>> function) {
    DType dtype = Promotion.ofMean(arguments.tensor("t").dtype());
    NaiveTensor t = arguments.tensor("t").cast(dtype);
    int axis = Arguments.axis(arguments.integer("axis", -1), t.rank());
    return map(t, axis, dtype, t.size(axis), function);
  }

  private static List<Element> softmax(List<Element> xs) {
    DType dtype = xs.get(0).dtype();
    double max = xs.stream().mapToDouble(Element::low).max().orElseThrow();
    double total = xs.stream().mapToDouble(x -> Math.exp(x.low() - max)).sum();
    // Moving every input by at most this moves the logarithm of a result no further.
    double doubt = xs.stream().mapToDouble(Element::width).max().orElseThrow();
    Undecided.unless(doubt < 1, "the inputs are too uncertain");
    List<Element> results = new ArrayList<>();
    for (Element x : xs) {
      double value = Math.exp(x.low() - max) / total;
      // The difference's rounding grows with it; exp takes three units above and below the line.
      double roundings = 2 * (value > 0 ? max - x.low() : 0) + 12;
      results.add(
          Element.around(
              dtype,
              value / Math.exp(doubt),
              value * Math.exp(doubt),
              roundings * FloatFolds.roundoff(dtype) + 2 * FloatFolds.relativeError(dtype, xs),
              4 * Formats.tiniest(FloatFolds.accumulator(dtype))));
    }
    return results;
  }

  private static List<Element> l2Normalize(List<Element> xs) {
    DType dtype = xs.get(0).dtype();
    if (Products.isZero(xs)) {
      return Collections.nCopies(xs.size(), Element.between(dtype, 0, 0));
    }
    Element norm = Products.norm(dtype, xs);
    return xs.stream().map(x -> Products.quotient(dtype, x, norm)).toList();
  }
}
