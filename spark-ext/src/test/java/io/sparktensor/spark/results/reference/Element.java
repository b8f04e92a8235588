package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.math.BigDecimal;
import java.math.BigInteger;

/**
 * One element of a result. If it is exact, only these bits are right. Otherwise it is a float that
 * depends on the order of roundings, and any value from low to high is right, with either sign of
 * zero; bounds that are NaN stand for any NaN.
 */
public record Element(DType dtype, boolean exact, long bits, double low, double high) {
  /** The element stored in the low bytes of {@code bits}, so integers wrap around. */
  public static Element ofBits(DType dtype, long bits) {
    int unused = 64 - 8 * dtype.bytes();
    long kept = dtype.isSignedInteger() ? (bits << unused) >> unused : (bits << unused) >>> unused;
    double value = dtype.isFloat() ? Formats.decode(dtype, kept) : whole(dtype, kept).doubleValue();
    return new Element(dtype, true, kept, value, value);
  }

  /** The float nearest to {@code value}. */
  public static Element nearest(DType dtype, double value) {
    return ofBits(dtype, Formats.encode(dtype, value));
  }

  /** A computed float: the nearest, but no rule fixes the bits of a NaN. */
  static Element ofFloat(DType dtype, double value) {
    return Double.isNaN(value) ? between(dtype, value, value) : nearest(dtype, value);
  }

  static Element ofTruth(boolean value) {
    return ofBits(DType.BOOL, value ? 1 : 0);
  }

  /** Whatever a value from {@code low} to {@code high} rounds to. */
  static Element between(DType dtype, double low, double high) {
    Undecided.unless(Double.isNaN(low) == Double.isNaN(high), "it may or may not be NaN");
    double from = Formats.round(dtype, low);
    double to = Formats.round(dtype, high);
    Undecided.unless(
        Double.isNaN(from) || from == to || (Double.isFinite(from) && Double.isFinite(to)),
        "it may or may not overflow");
    return new Element(dtype, false, Formats.encode(dtype, from), from, to);
  }

  /**
   * The same, for values that may be off by {@code relative} of their size and {@code absolute}.
   */
  static Element around(DType dtype, double low, double high, double relative, double absolute) {
    return between(
        dtype,
        Double.isFinite(low) ? low - relative * Math.abs(low) - absolute : low,
        Double.isFinite(high) ? high + relative * Math.abs(high) + absolute : high);
  }

  /** Tells whether {@code actual} is a right value for this element. */
  public boolean accepts(Element actual) {
    if (exact) {
      return bits == actual.bits;
    }
    return isNaN() ? actual.isNaN() : low <= actual.low && actual.low <= high;
  }

  public boolean isNaN() {
    return Double.isNaN(low);
  }

  /** Tells whether only one value is right, whatever its bits. */
  boolean isOneValue() {
    return isNaN() || low == high;
  }

  /** The sign of this minus {@code other}: two integers, or two floats that are not NaN. */
  int order(Element other) {
    if (!dtype.isFloat()) {
      return whole().compareTo(other.whole());
    }
    int sign = high < other.low ? -1 : other.high < low ? 1 : 0;
    Undecided.unless(
        sign != 0 || (isOneValue() && other.isOneValue()), "rounding decides the order");
    return sign;
  }

  double width() {
    return isOneValue() ? 0 : high - low;
  }

  boolean mayBeZero() {
    return low <= 0 && 0 <= high;
  }

  double leastMagnitude() {
    return mayBeZero() ? 0 : Math.min(Math.abs(low), Math.abs(high));
  }

  double greatestMagnitude() {
    return Math.max(Math.abs(low), Math.abs(high));
  }

  /** The value of an integer or a bool. */
  BigInteger whole() {
    return whole(dtype, bits);
  }

  private static BigInteger whole(DType dtype, long bits) {
    BigInteger signed = BigInteger.valueOf(bits);
    return dtype == DType.UINT64 && bits < 0 ? signed.add(BigInteger.ONE.shiftLeft(64)) : signed;
  }

  /** NumPy's {@code astype}, but a float that becomes an integer saturates, and NaN gives 0. */
  Element cast(DType target) {
    if (target == dtype) {
      return this;
    }
    if (target == DType.BOOL) {
      Undecided.unless(isOneValue() || !mayBeZero(), "it may or may not be zero");
      return ofTruth(!mayBeZero());
    }
    if (dtype == DType.BOOL && bits > 1) {
      return ofTruth(true).cast(target);
    }
    if (!dtype.isFloat()) {
      return target.isFloat()
          ? ofFloat(target, target == DType.FLOAT64 ? low : (double) whole().floatValue())
          : ofBits(target, bits);
    }
    if (target.isFloat()) {
      return exact ? ofFloat(target, low) : between(target, low, high);
    }
    Undecided.unless(truncate(low, target) == truncate(high, target), "it straddles an integer");
    return ofBits(target, truncate(low, target));
  }

  private static long truncate(double value, DType target) {
    if (Double.isNaN(value)) {
      return 0;
    }
    return new BigDecimal(Math.max(-0x1p65, Math.min(0x1p65, value)))
        .toBigInteger()
        .max(Formats.smallestInteger(target))
        .min(Formats.largestInteger(target))
        .longValue();
  }

  @Override
  public String toString() {
    if (!dtype.isFloat()) {
      return whole().toString();
    }
    return exact ? "%s (0x%x)".formatted(low, bits) : "[%s, %s]".formatted(low, high);
  }
}
