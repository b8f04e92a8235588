package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.nio.ByteBuffer;

/** Reads and writes single elements on the host, rounding as the kernels do. */
public final class Elements {
  private Elements() {}

  /** Reads the stored bits of the element at {@code index}: signed integers extend their sign. */
  public static long bits(DType dtype, ByteBuffer littleEndian, int index) {
    return switch (dtype) {
      case INT8 -> littleEndian.get(index);
      case BOOL, UINT8 -> littleEndian.get(index) & 0xFFL;
      case INT16 -> littleEndian.getShort(index * 2);
      case UINT16, FLOAT16, BFLOAT16 -> littleEndian.getShort(index * 2) & 0xFFFFL;
      case INT32 -> littleEndian.getInt(index * 4);
      case UINT32, FLOAT32 -> littleEndian.getInt(index * 4) & 0xFFFF_FFFFL;
      case INT64, UINT64, FLOAT64 -> littleEndian.getLong(index * 8);
    };
  }

  /** Returns the double nearest to the element with these stored bits. */
  public static double toDouble(DType dtype, long bits) {
    return switch (dtype) {
      case BOOL -> bits == 0 ? 0 : 1;
      case UINT64 -> unsignedToDouble(bits);
      case FLOAT16 -> halfToFloat((int) bits);
      case BFLOAT16 -> Float.intBitsToFloat((int) bits << 16);
      case FLOAT32 -> Float.intBitsToFloat((int) bits);
      case FLOAT64 -> Double.longBitsToDouble(bits);
      default -> (double) bits;
    };
  }

  /** Returns the stored bits of {@code value} rounded to a float dtype. */
  public static long floatBits(DType dtype, double value) {
    return switch (dtype) {
      case FLOAT16 -> floatToHalf(roundToOdd(value));
      case BFLOAT16 -> floatToBfloat((float) value);
      case FLOAT32 -> Float.floatToRawIntBits((float) value) & 0xFFFF_FFFFL;
      case FLOAT64 -> Double.doubleToRawLongBits(value);
      default -> throw new IllegalArgumentException(dtype + " is not a float");
    };
  }

  /** Returns the smallest value of an integer dtype or bool. */
  public static long min(DType dtype) {
    return dtype.isSignedInteger() ? -1L << (dtype.bytes() * 8 - 1) : 0;
  }

  /** Returns the largest value of an integer dtype or bool; for uint64, as unsigned bits. */
  public static long max(DType dtype) {
    if (dtype == DType.BOOL) {
      return 1;
    }
    return dtype.isSignedInteger() ? ~min(dtype) : -1L >>> (64 - dtype.bytes() * 8);
  }

  /** Tells whether an integer dtype or bool can hold a signed value. */
  public static boolean holds(DType dtype, long value) {
    return value >= min(dtype) && (dtype == DType.UINT64 || value <= max(dtype));
  }

  public static double unsignedToDouble(long bits) {
    // The halved value keeps its lowest bit, so that it rounds as the whole one would.
    return bits >= 0 ? (double) bits : (double) ((bits >>> 1) | (bits & 1)) * 2;
  }

  public static float halfToFloat(int bits) {
    int sign = (bits & 0x8000) << 16;
    int rest = bits & 0x7FFF;
    if (rest >= 0x7C00) {
      return Float.intBitsToFloat(sign | 0x7F80_0000 | (rest << 13));
    }
    if (rest < 0x400) {
      return Float.intBitsToFloat(sign | Float.floatToRawIntBits(rest * 0x1p-24f));
    }
    return Float.intBitsToFloat(sign | ((rest << 13) + (112 << 23)));
  }

  public static int floatToHalf(float value) {
    int bits = Float.floatToRawIntBits(value);
    int sign = (bits >>> 16) & 0x8000;
    int rest = bits & 0x7FFF_FFFF;
    if (rest >= 0x4780_0000) {
      return sign | (rest > 0x7F80_0000 ? 0x7E00 : 0x7C00);
    }
    if (rest < 0x3880_0000) {
      // Floats near one half are 2^-24 apart, as subnormal halves are, so the addition rounds.
      return sign | (Float.floatToRawIntBits(Math.abs(value) + 0.5f) - 0x3F00_0000);
    }
    return sign | ((rest - (112 << 23) + 0xFFF + ((rest >>> 13) & 1)) >>> 13);
  }

  public static int floatToBfloat(float value) {
    int bits = Float.floatToRawIntBits(value);
    return Float.isNaN(value) ? 0x7FC0 : (bits + 0x7FFF + ((bits >>> 16) & 1)) >>> 16;
  }

  /** Narrows so that a second rounding, to float16, gives what one rounding would have. */
  public static float roundToOdd(double value) {
    float nearest = (float) value;
    if (nearest == value || Double.isNaN(value)) {
      return nearest;
    }
    int bits = Float.floatToRawIntBits(nearest);
    return Float.intBitsToFloat((Math.abs(nearest) > Math.abs(value) ? bits - 1 : bits) | 1);
  }
}
