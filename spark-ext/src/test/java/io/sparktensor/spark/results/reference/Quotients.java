package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.math.BigDecimal;
import java.math.RoundingMode;

/** Division that rounds down, and its remainder, in exact arithmetic. */
final class Quotients {
  private Quotients() {}

  static NaiveTensor of(Arguments arguments, boolean remainder) {
    DType promoted = Promotion.of(arguments.get("a"), arguments.get("b"));
    DType dtype = promoted == DType.BOOL ? DType.INT8 : promoted;
    return Broadcast.pairs(
        arguments,
        dtype,
        (a, b) -> {
          if (!dtype.isFloat()) {
            return ofIntegers(a, b, remainder);
          }
          Undecided.unless(isFixed(a) && isFixed(b), "rounding decides which side of a step it is");
          return remainder
              ? Element.ofFloat(dtype, remainder(a.low(), b.low()))
              : quotient(dtype, a.low(), b.low());
        });
  }

  private static boolean isFixed(Element x) {
    return x.exact() || (x.isOneValue() && !x.mayBeZero());
  }

  private static Element ofIntegers(Element a, Element b, boolean remainder) {
    if (b.bits() == 0) {
      return b;
    }
    BigDecimal x = new BigDecimal(a.whole());
    BigDecimal y = new BigDecimal(b.whole());
    BigDecimal result = remainder ? x.subtract(floor(x, y).multiply(y)) : floor(x, y);
    return Element.ofBits(a.dtype(), result.longValue());
  }

  private static double remainder(double a, double b) {
    if (!Double.isFinite(a) || Double.isNaN(b) || b == 0) {
      return Double.NaN;
    }
    if (Double.isInfinite(b)) {
      return Math.signum(a) * b < 0 ? b : Math.copySign(a, b);
    }
    BigDecimal x = new BigDecimal(a);
    BigDecimal y = new BigDecimal(b);
    return Math.copySign(x.subtract(floor(x, y).multiply(y)).doubleValue(), b);
  }

  private static Element quotient(DType dtype, double a, double b) {
    if (b == 0) {
      return Element.ofFloat(dtype, a / b);
    }
    if (!Double.isFinite(a) || Double.isNaN(b)) {
      return Element.ofFloat(dtype, Double.NaN);
    }
    if (Double.isInfinite(b)) {
      return Element.ofFloat(dtype, Math.signum(a) * b < 0 ? -1 : a / b);
    }
    double whole = Math.copySign(floor(new BigDecimal(a), new BigDecimal(b)).doubleValue(), a / b);
    // NumPy rounds three times, which can only show in a quotient with almost every digit.
    return Math.abs(whole) * Formats.unitRoundoff(FloatFolds.accumulator(dtype)) < 0.125
        ? Element.ofFloat(dtype, whole)
        : Mathematics.within(dtype, whole, whole, 4);
  }

  private static BigDecimal floor(BigDecimal x, BigDecimal y) {
    return x.divide(y, 0, RoundingMode.FLOOR);
  }
}
