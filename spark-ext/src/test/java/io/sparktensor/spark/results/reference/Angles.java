package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.function.BinaryOperator;
import java.util.function.DoubleUnaryOperator;

/** The functions of angles, and a point's polar coordinates. */
final class Angles {
  private Angles() {}

  /** The sine or the cosine, which move no faster than their angle. */
  static NaiveTensor wave(Arguments arguments, DoubleUnaryOperator function) {
    NaiveTensor t = Mathematics.inFloats(arguments.tensor("t"));
    return t.map(
        t.dtype(),
        x -> {
          double value = function.applyAsDouble(x.low());
          return Mathematics.within(x.dtype(), value - x.width(), value + x.width(), 4);
        });
  }

  static NaiveTensor tangent(Arguments arguments) {
    for (Element x : Mathematics.inFloats(arguments.tensor("t")).elements()) {
      Undecided.unless(
          x.isOneValue() || (x.width() < 1 && Math.tan(x.low()) < Math.tan(x.high())),
          "it may pass a pole");
    }
    return Mathematics.rising(arguments, Math::tan, 5);
  }

  static NaiveTensor ofPoint(Arguments arguments) {
    return ofTwo(
        arguments,
        (y, x) -> {
          Undecided.unless(
              (y.exact() || !y.mayBeZero()) && (x.exact() || !x.mayBeZero()),
              "the quadrant is not fixed");
          // Within a quadrant, the extremes lie at two opposite corners.
          boolean rises = Math.copySign(1, x.low()) == Math.copySign(1, y.low());
          double from = Math.atan2(y.low(), rises ? x.high() : x.low());
          double to = Math.atan2(y.high(), rises ? x.low() : x.high());
          return Mathematics.within(x.dtype(), Math.min(from, to), Math.max(from, to), 6);
        });
  }

  static NaiveTensor hypotenuse(Arguments arguments) {
    return ofTwo(
        arguments,
        (a, b) ->
            Mathematics.within(
                a.dtype(),
                Math.hypot(a.leastMagnitude(), b.leastMagnitude()),
                Math.hypot(a.greatestMagnitude(), b.greatestMagnitude()),
                4));
  }

  /** NumPy takes the first float that each side can be cast to. */
  private static NaiveTensor ofTwo(Arguments arguments, BinaryOperator<Element> operator) {
    Object a = arguments.get("a");
    Object b = arguments.get("b");
    DType common = Promotion.of(a, b);
    DType dtype =
        common.isFloat() || (common == DType.INT64 && (Promotion.isWeak(a) || Promotion.isWeak(b)))
            ? Promotion.ofMean(common)
            : Promotion.of(a, b, NaiveTensor.range().cast(DType.FLOAT16));
    return Broadcast.pairs(arguments, dtype, operator);
  }
}
