package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.List;
import java.util.function.DoubleBinaryOperator;
import java.util.function.ToDoubleFunction;

/**
 * Bounds on folds of floats. They allow any order of additions in the accumulator (float32 or
 * float64) that loses at most {@link #MAX_ROUNDINGS} roundings however long the sum is.
 */
final class FloatFolds {
  private static final int MAX_ROUNDINGS = 64;

  private FloatFolds() {}

  static Element sum(DType dtype, List<Element> xs) {
    return scaledSum(dtype, xs, Element::low, Element::high, 1);
  }

  static Element mean(DType dtype, List<Element> xs) {
    return scaledSum(dtype, xs, Element::low, Element::high, xs.size());
  }

  static Element l1Norm(DType dtype, List<Element> xs) {
    return scaledSum(dtype, xs, Element::leastMagnitude, Element::greatestMagnitude, 1);
  }

  static Element l2Norm(DType dtype, List<Element> xs) {
    double error = relativeError(dtype, xs) * squares(dtype, xs) + underflow(dtype, xs);
    double low = total(xs, x -> square(x.leastMagnitude())) - error;
    double high = total(xs, x -> square(x.greatestMagnitude())) + error;
    return Element.between(dtype, Math.sqrt(Math.max(low, 0)), Math.sqrt(high));
  }

  /** The sum of these products, which a matrix product may add one after the other. */
  static Element dot(DType dtype, List<Element> products) {
    double magnitude = finiteTotal(dtype, products, Element::greatestMagnitude);
    // Small whole numbers add up exactly in any order.
    boolean exact =
        magnitude < 0x1p24 && products.stream().allMatch(x -> x.isOneValue() && x.low() % 1 == 0);
    double error =
        exact ? 0 : 2 * products.size() * roundoff(dtype) * magnitude + underflow(dtype, products);
    return Element.between(
        dtype, total(products, Element::low) - error, total(products, Element::high) + error);
  }

  static Element logSumExp(DType dtype, List<Element> xs) {
    double low = logSumExp(xs, Element::low);
    double high = logSumExp(xs, Element::high);
    double error =
        Double.isFinite(high)
            ? 2 * relativeError(dtype, xs) + 4 * roundoff(dtype) * Math.abs(high)
            : 0;
    return Element.between(dtype, low - error, high + error);
  }

  /** The variance, or with {@code root} the standard deviation. */
  static Element spread(DType dtype, List<Element> xs, long ddof, boolean root) {
    if (xs.isEmpty() || !xs.stream().allMatch(x -> Double.isFinite(x.low()))) {
      return Element.ofFloat(dtype, Double.NaN);
    }
    double mean = total(xs, Element::low) / xs.size();
    // Moving the inputs moves the length of the deviations no further, so the bounds are set on it.
    double length = Math.sqrt(total(xs, x -> square(x.low() - mean)));
    double error =
        Math.sqrt(total(xs, x -> square(x.high() - x.low())))
            + relativeError(dtype, xs) * Math.sqrt(squares(dtype, xs))
            + Math.sqrt(underflow(dtype, xs));
    long freedom = Math.max(xs.size() - ddof, 0);
    boolean alone = xs.size() == 1;
    double low = square(Math.max(length - error, 0)) / freedom;
    double high = (alone ? 0 : square(length + error)) / freedom;
    return root
        ? Element.between(dtype, Math.sqrt(low), Math.sqrt(high))
        : Element.between(dtype, low, high);
  }

  static Element product(DType dtype, List<Element> xs) {
    double exponents =
        total(
            xs,
            x ->
                Double.isFinite(x.low()) && x.greatestMagnitude() > 0
                    ? Math.abs(Math.log(x.greatestMagnitude()))
                    : 0);
    Undecided.unless(
        exponents < Math.log(Formats.largestFloat(accumulator(dtype))) - 2,
        "some order of multiplying may overflow or underflow");
    Element product = Element.ofFloat(DType.FLOAT64, 1);
    for (Element x : xs) {
      product = Arithmetic.floats(product, x.cast(DType.FLOAT64), (a, b) -> a * b);
    }
    double error =
        Double.isFinite(product.low())
            ? 2 * xs.size() * roundoff(dtype) * product.greatestMagnitude()
            : 0;
    return Element.between(dtype, product.low() - error, product.high() + error);
  }

  /** The maximum if {@code sign} is 1, the minimum if it is -1; NaN if all were skipped. */
  static Element extreme(DType dtype, List<Element> xs, int sign) {
    DoubleBinaryOperator pick = sign > 0 ? Math::max : Math::min;
    double low = xs.stream().mapToDouble(Element::low).reduce(pick).orElse(Double.NaN);
    double high = xs.stream().mapToDouble(Element::high).reduce(pick).orElse(Double.NaN);
    return low == high && low != 0
        ? Element.ofFloat(dtype, low)
        : Element.between(dtype, low, high);
  }

  private static Element scaledSum(
      DType dtype,
      List<Element> xs,
      ToDoubleFunction<Element> low,
      ToDoubleFunction<Element> high,
      int divisor) {
    double error = relativeError(dtype, xs) * finiteTotal(dtype, xs, Element::greatestMagnitude);
    return Element.between(
        dtype, (total(xs, low) - error) / divisor, (total(xs, high) + error) / divisor);
  }

  private static double logSumExp(List<Element> xs, ToDoubleFunction<Element> value) {
    double max = xs.stream().mapToDouble(value).max().orElse(Double.NEGATIVE_INFINITY);
    return Double.isFinite(max)
        ? max + Math.log(total(xs, x -> Math.exp(value.applyAsDouble(x) - max)))
        : max;
  }

  private static double squares(DType dtype, List<Element> xs) {
    return finiteTotal(dtype, xs, x -> square(x.greatestMagnitude()));
  }

  private static double finiteTotal(DType dtype, List<Element> xs, ToDoubleFunction<Element> term) {
    double total = total(xs, x -> Double.isFinite(x.low()) ? term.applyAsDouble(x) : 0);
    Undecided.unless(total < Formats.largestFloat(accumulator(dtype)) / 8, "a sum may overflow");
    return total;
  }

  /** A stream's sum is compensated, so its own error is negligible. */
  private static double total(List<Element> xs, ToDoubleFunction<Element> term) {
    return xs.stream().mapToDouble(term).sum();
  }

  /** One rounding for each addition, and a few for the terms and the finish. */
  static double relativeError(DType dtype, List<Element> xs) {
    return Math.min(xs.size() + 3, MAX_ROUNDINGS) * roundoff(dtype);
  }

  /** What squares that are too small for the accumulator may lose. */
  private static double underflow(DType dtype, List<Element> xs) {
    return xs.stream().anyMatch(x -> x.greatestMagnitude() > 0)
        ? 2 * xs.size() * Formats.tiniest(accumulator(dtype))
        : 0;
  }

  static double roundoff(DType dtype) {
    return Formats.unitRoundoff(accumulator(dtype));
  }

  static DType accumulator(DType dtype) {
    return dtype == DType.FLOAT64 ? dtype : DType.FLOAT32;
  }

  private static double square(double x) {
    return x * x;
  }
}
