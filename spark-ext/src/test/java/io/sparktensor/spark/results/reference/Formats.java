package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.math.BigInteger;

/** How numbers are stored in each dtype. */
final class Formats {
  private Formats() {}

  /** The bits of the float nearest to {@code value}; ties go to the even one. */
  static long encode(DType dtype, double value) {
    if (dtype == DType.FLOAT64) {
      return Double.doubleToRawLongBits(value);
    }
    int fraction = fractionBits(dtype);
    long infinity = (2L * bias(dtype) + 1) << fraction;
    if (Double.isNaN(value)) {
      return infinity | (1L << (fraction - 1));
    }
    long sign = Math.copySign(1, value) < 0 ? signBit(dtype) : 0;
    int exponent = Math.max(Math.getExponent(value), 1 - bias(dtype));
    if (exponent > bias(dtype)) {
      return sign | infinity;
    }
    long significand = (long) Math.rint(Math.scalb(Math.abs(value), fraction - exponent));
    return sign | (((exponent + bias(dtype) - 1L) << fraction) + significand);
  }

  static double decode(DType dtype, long bits) {
    if (dtype == DType.FLOAT64) {
      return Double.longBitsToDouble(bits);
    }
    int fraction = fractionBits(dtype);
    int field = (int) ((bits & (signBit(dtype) - 1)) >> fraction);
    long significand = bits & ((1L << fraction) - 1);
    double magnitude;
    if (field == 2 * bias(dtype) + 1) {
      magnitude = significand == 0 ? Double.POSITIVE_INFINITY : Double.NaN;
    } else {
      significand += field == 0 ? 0 : 1L << fraction;
      magnitude = Math.scalb((double) significand, Math.max(field, 1) - bias(dtype) - fraction);
    }
    return (bits & signBit(dtype)) == 0 ? magnitude : -magnitude;
  }

  static double round(DType dtype, double value) {
    return decode(dtype, encode(dtype, value));
  }

  /** The largest relative error of one rounding. */
  static double unitRoundoff(DType dtype) {
    return Math.scalb(1.0, -fractionBits(dtype) - 1);
  }

  /** The smallest float above zero. */
  static double tiniest(DType dtype) {
    return decode(dtype, 1);
  }

  static double largestFloat(DType dtype) {
    return decode(dtype, encode(dtype, Double.POSITIVE_INFINITY) - 1);
  }

  static BigInteger smallestInteger(DType dtype) {
    return dtype.isSignedInteger() ? BigInteger.valueOf(-signBit(dtype)) : BigInteger.ZERO;
  }

  static BigInteger largestInteger(DType dtype) {
    int bits = dtype == DType.BOOL ? 1 : 8 * dtype.bytes() - (dtype.isSignedInteger() ? 1 : 0);
    return BigInteger.ONE.shiftLeft(bits).subtract(BigInteger.ONE);
  }

  private static long signBit(DType dtype) {
    return 1L << (8 * dtype.bytes() - 1);
  }

  private static int bias(DType dtype) {
    return dtype == DType.FLOAT16 ? 15 : 127;
  }

  private static int fractionBits(DType dtype) {
    return switch (dtype) {
      case FLOAT16 -> 10;
      case BFLOAT16 -> 7;
      case FLOAT32 -> 23;
      default -> 52;
    };
  }
}
