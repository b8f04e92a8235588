package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.Collections;
import java.util.DoubleSummaryStatistics;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.function.LongBinaryOperator;
import java.util.stream.DoubleStream;

/** The functions that compute an element from elements. */
final class Arithmetic {
  private Arithmetic() {}

  static NaiveTensor add(Arguments arguments) {
    return combine(arguments, (a, b) -> a + b, (a, b) -> a + b);
  }

  static NaiveTensor subtract(Arguments arguments) {
    Refusal.unless(dtype(arguments) != DType.BOOL, "bools cannot be subtracted");
    return combine(arguments, (a, b) -> a - b, (a, b) -> a - b);
  }

  static NaiveTensor multiply(Arguments arguments) {
    return combine(arguments, (a, b) -> a * b, (a, b) -> a * b);
  }

  static NaiveTensor divide(Arguments arguments) {
    DType dtype = dtype(arguments).isFloat() ? dtype(arguments) : DType.FLOAT64;
    return Broadcast.pairs(
        arguments,
        dtype,
        (a, b) -> {
          Undecided.unless(b.exact() || !b.mayBeZero(), "the divisor's sign is not fixed");
          return floats(a, b, (x, y) -> x / y);
        });
  }

  /** Allows the subtraction and division to be done in the result's dtype or a wider one. */
  static NaiveTensor normalize(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    DType dtype = t.dtype().isFloat() ? t.dtype() : DType.FLOAT32;
    int axis = Arguments.axis(arguments.integer("axis", -1), t.rank());
    List<Element> means = along(arguments.tensor("mean"), t.size(axis));
    List<Element> deviations = along(arguments.tensor("std"), t.size(axis));
    return new NaiveTensor(
        dtype,
        t.shape(),
        index -> {
          Element x = t.get(index);
          double mean = means.get(index[axis]).low();
          double std = deviations.get(index[axis]).low();
          double low = Math.min((x.low() - mean) / std, (x.high() - mean) / std);
          double high = Math.max((x.low() - mean) / std, (x.high() - mean) / std);
          if (!Double.isFinite(x.low())) {
            return Element.between(dtype, low, high);
          }
          double scale = x.greatestMagnitude() + Math.abs(mean);
          Undecided.unless(scale < Formats.largestFloat(dtype), "the difference may overflow");
          double error = 5 * Formats.unitRoundoff(dtype) * scale / Math.abs(std);
          return Element.between(dtype, low - error, high + error);
        });
  }

  private static List<Element> along(NaiveTensor values, int size) {
    Refusal.unless(
        values.count() == 1 || (values.rank() == 1 && values.count() == size),
        "not one value for each position");
    return values.count() == 1
        ? Collections.nCopies(size, values.elements().get(0))
        : values.elements();
  }

  /** IEEE 754 fixes the result; going through a double rounds narrower floats no differently. */
  static Element floats(Element a, Element b, DoubleBinaryOperator operator) {
    if (a.exact() && b.exact()) {
      return Element.ofFloat(a.dtype(), operator.applyAsDouble(a.low(), b.low()));
    }
    Undecided.unless(
        (a.isOneValue() || !Double.isInfinite(b.low()) || !a.mayBeZero())
            && (b.isOneValue() || !Double.isInfinite(a.low()) || !b.mayBeZero()),
        "infinity may meet zero");
    DoubleSummaryStatistics corners =
        DoubleStream.of(a.low(), a.high())
            .flatMap(x -> DoubleStream.of(b.low(), b.high()).map(y -> operator.applyAsDouble(x, y)))
            .summaryStatistics();
    return Element.between(a.dtype(), corners.getMin(), corners.getMax());
  }

  private static DType dtype(Arguments arguments) {
    return Promotion.of(arguments.get("a"), arguments.get("b"));
  }

  private static NaiveTensor combine(
      Arguments arguments, LongBinaryOperator integers, DoubleBinaryOperator floats) {
    DType dtype = dtype(arguments);
    return Broadcast.pairs(
        arguments,
        dtype,
        (a, b) ->
            dtype.isFloat()
                ? floats(a, b, floats)
                : Element.ofBits(DType.INT64, integers.applyAsLong(a.bits(), b.bits()))
                    .cast(dtype));
  }
}
