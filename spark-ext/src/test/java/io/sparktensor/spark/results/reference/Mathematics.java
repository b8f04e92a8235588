package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.math.BigInteger;
import java.util.List;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.DoubleStream;

/**
 * Signs, roundings, powers and transcendental functions. The last two may be off by as many units
 * in the last place as OpenCL 1.2 allows them, in float32 or float64.
 */
final class Mathematics {
  /** What {@link Math}'s own functions may add; tanh's 2.5 is the most. */
  private static final double JAVA_ULPS = 2.5;

  private Mathematics() {}

  static NaiveTensor abs(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    return t.map(
        t.dtype(),
        x -> {
          if (!x.dtype().isFloat()) {
            return Element.ofBits(x.dtype(), x.whole().abs().longValue());
          }
          return x.isOneValue()
              ? Element.ofFloat(x.dtype(), Math.abs(x.low()))
              : Element.between(x.dtype(), x.leastMagnitude(), x.greatestMagnitude());
        });
  }

  static NaiveTensor negate(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    Refusal.unless(t.dtype() != DType.BOOL, "bools cannot be negated");
    return t.map(
        t.dtype(),
        x -> x.dtype().isFloat() ? rounded(x, v -> -v) : Element.ofBits(x.dtype(), -x.bits()));
  }

  static NaiveTensor round(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    // Of the two, only numpy.round makes floats of bools.
    return whole(t.dtype() == DType.BOOL ? inFloats(t) : t, Math::rint);
  }

  static NaiveTensor floor(Arguments arguments) {
    return whole(arguments.tensor("t"), Math::floor);
  }

  static NaiveTensor sqrt(Arguments arguments) {
    NaiveTensor t = inFloats(arguments.tensor("t"));
    return t.map(t.dtype(), x -> rounded(x, Math::sqrt));
  }

  /** A rising function that is computed to within {@code ulps}. */
  static NaiveTensor rising(Arguments arguments, DoubleUnaryOperator function, int ulps) {
    NaiveTensor t = inFloats(arguments.tensor("t"));
    return t.map(
        t.dtype(),
        x ->
            within(
                x.dtype(),
                function.applyAsDouble(x.low()),
                function.applyAsDouble(x.high()),
                ulps));
  }

  static NaiveTensor acos(Arguments arguments) {
    NaiveTensor t = inFloats(arguments.tensor("t"));
    return t.map(t.dtype(), x -> within(x.dtype(), Math.acos(x.high()), Math.acos(x.low()), 4));
  }

  static NaiveTensor cosh(Arguments arguments) {
    NaiveTensor t = inFloats(arguments.tensor("t"));
    return t.map(
        t.dtype(),
        x -> within(x.dtype(), Math.cosh(x.leastMagnitude()), Math.cosh(x.greatestMagnitude()), 4));
  }

  /** Sums a series whose terms all have one sign. */
  static double erf(double x) {
    if (Math.abs(x) > 6) {
      return Math.signum(x);
    }
    double sum = 0;
    double term = x;
    for (int odd = 3; odd < 300; odd += 2) {
      sum += term;
      term *= 2 * (x * x) / odd;
    }
    return sum * Math.exp(-(x * x)) * (2 / Math.sqrt(Math.PI));
  }

  static NaiveTensor sign(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    Refusal.unless(t.dtype() != DType.BOOL, "bools have no sign");
    return t.map(
        t.dtype(),
        x ->
            x.dtype().isFloat()
                ? rounded(x, v -> v == 0 ? 0 : Math.signum(v))
                : Element.ofBits(x.dtype(), x.whole().signum()));
  }

  static NaiveTensor sigmoid(Arguments arguments) {
    NaiveTensor t = inFloats(arguments.tensor("t"));
    double largest = Formats.largestFloat(FloatFolds.accumulator(t.dtype()));
    return t.map(
        t.dtype(),
        x -> {
          // Where exp(-x) overflows, 1 / (1 + exp(-x)) is 0 and not a subnormal.
          double low = Math.exp(-x.low()) > largest / 2 ? 0 : sigmoid(x.low());
          // Three units for exp, and one each for the sum and the quotient.
          return within(x.dtype(), low, sigmoid(x.high()), 5);
        });
  }

  static NaiveTensor power(Arguments arguments) {
    DType promoted = Promotion.of(arguments.get("a"), arguments.get("b"));
    DType dtype = promoted == DType.BOOL ? DType.INT8 : promoted;
    NaiveTensor result =
        Broadcast.pairs(
            arguments, dtype, dtype.isFloat() ? Mathematics::floatPower : Mathematics::wholePower);
    Undecided.unless(
        dtype.isFloat()
            || result.count() > 0
            || arguments.tensor("b").elements().stream().allMatch(x -> x.low() >= 0),
        "the negative exponent meets no base");
    return result;
  }

  private static Element wholePower(Element base, Element exponent) {
    Refusal.unless(exponent.whole().signum() >= 0, "an integer has a negative exponent");
    BigInteger power = base.whole().modPow(exponent.whole(), BigInteger.ONE.shiftLeft(64));
    return Element.ofBits(base.dtype(), power.longValue());
  }

  private static Element floatPower(Element base, Element exponent) {
    Undecided.unless(base.exact() || !base.mayBeZero(), "the base's sign is not fixed");
    Undecided.unless(exponent.isOneValue() || base.low() > 0, "the exponent may be whole");
    Undecided.unless(
        exponent.low() != 0.5
            || (base.low() != Double.NEGATIVE_INFINITY && Double.compare(base.low(), -0.0) != 0),
        "NumPy sometimes takes the square root");
    double[] corners =
        DoubleStream.of(base.low(), base.high())
            .flatMap(x -> DoubleStream.of(exponent.low(), exponent.high()).map(y -> power(x, y)))
            .sorted()
            .toArray();
    Undecided.unless(
        base.isOneValue()
            || base.leastMagnitude() > 1
            || base.greatestMagnitude() < 1
            || Double.isFinite(exponent.low()),
        "the base may be 1");
    return within(base.dtype(), corners[0], corners[3], 16);
  }

  /** C's pow, which gives 1 in these cases where Java's gives NaN. */
  private static double power(double x, double y) {
    return x == 1 || (x == -1 && Double.isInfinite(y)) ? 1 : Math.pow(x, y);
  }

  private static double sigmoid(double x) {
    return x < 0 ? Math.exp(x) / (1 + Math.exp(x)) : 1 / (1 + Math.exp(-x));
  }

  static NaiveTensor whole(NaiveTensor t, DoubleUnaryOperator rounding) {
    return t.dtype().isFloat() ? t.map(t.dtype(), x -> rounded(x, rounding)) : t;
  }

  /** Integers become the narrowest float that holds them. */
  static NaiveTensor inFloats(NaiveTensor t) {
    return t.dtype().isFloat() ? t : t.cast(Promotion.common(List.of(t.dtype(), DType.FLOAT16)));
  }

  /** A monotonic function whose result IEEE 754 fixes. */
  private static Element rounded(Element x, DoubleUnaryOperator function) {
    double from = function.applyAsDouble(x.low());
    double to = function.applyAsDouble(x.high());
    Undecided.unless(Double.isNaN(from) == Double.isNaN(to), "it may or may not be NaN");
    return x.exact()
        ? Element.ofFloat(x.dtype(), from)
        : Element.between(x.dtype(), Math.min(from, to), Math.max(from, to));
  }

  static Element within(DType dtype, double low, double high, int ulps) {
    DType computed = FloatFolds.accumulator(dtype);
    double units = computed == DType.FLOAT64 ? ulps + JAVA_ULPS : ulps;
    return Element.around(
        dtype,
        low,
        high,
        2 * units * Formats.unitRoundoff(computed),
        units * Formats.tiniest(computed));
  }
}
