package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Op;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;

/** Turns stored elements into numbers to compute with, back again, and into other dtypes. */
public final class Casts {
  private Casts() {}

  /** Converts as {@code astype} does, except that a float saturates and NaN gives 0. */
  public static Node cast(Node t, DType dtype) {
    return t.dtype() == dtype
        ? t
        : Elementwise.of(dtype, t, x -> store(dtype, t.dtype(), value(t.dtype(), x)));
  }

  /** Returns a stored element's value. A uint64 stays its bits, which a long reads as signed. */
  public static Term value(DType dtype, Term stored) {
    return switch (dtype) {
      case BOOL -> stored.isNonZero().to(Scalar.INT);
      case UINT32 -> stored.to(Scalar.LONG).and(Term.integer(Scalar.LONG, 0xFFFF_FFFFL));
      case FLOAT16 -> Term.intrinsic("halfToFloat", Scalar.FLOAT, stored);
      case BFLOAT16 ->
          Term.intrinsic("bitsToFloat", Scalar.FLOAT, stored.shiftLeft(stored.like(16)));
      default -> stored;
    };
  }

  /** Returns a stored element's value as a double. */
  public static Term toDouble(DType dtype, Term stored) {
    return toFloat(Scalar.DOUBLE, dtype, value(dtype, stored));
  }

  /** Stores a value of {@code dtype}'s own kind: an integer wraps, and a float rounds. */
  public static Term store(DType dtype, Term value) {
    return switch (dtype) {
      case BOOL -> (value.type() == Scalar.BOOL ? value : value.isNonZero()).to(Scalar.INT);
      case INT8, INT16 -> {
        Term unused = Term.integer(Scalar.INT, 32 - 8L * dtype.bytes());
        yield value.to(Scalar.INT).shiftLeft(unused).shiftRight(unused);
      }
      case UINT8, UINT16 -> value.to(Scalar.INT).and(Term.integer(Scalar.INT, Elements.max(dtype)));
      case FLOAT16 ->
          Term.intrinsic(
              "floatToHalf",
              Scalar.INT,
              value.type() == Scalar.DOUBLE
                  ? Term.intrinsic("roundToOdd", Scalar.FLOAT, value)
                  : value);
      case BFLOAT16 -> Term.intrinsic("floatToBfloat", Scalar.INT, value.to(Scalar.FLOAT));
      default -> value.to(Scalar.holding(dtype));
    };
  }

  private static Term store(DType dtype, DType from, Term value) {
    if (dtype.isFloat() && !from.isFloat()) {
      return store(
          dtype, toFloat(dtype == DType.FLOAT64 ? Scalar.DOUBLE : Scalar.FLOAT, from, value));
    }
    boolean saturates = from.isFloat() && !dtype.isFloat() && dtype != DType.BOOL;
    return store(dtype, saturates ? saturate(dtype, value) : value);
  }

  private static Term toFloat(Scalar target, DType from, Term value) {
    if (from == DType.UINT64) {
      return Term.intrinsic(
          target == Scalar.FLOAT ? "unsignedToFloat" : "unsignedToDouble", target, value);
    }
    return value.to(target);
  }

  private static Term saturate(DType dtype, Term value) {
    if (dtype == DType.UINT64) {
      return Term.intrinsic("doubleToUnsigned", Scalar.LONG, value.to(Scalar.DOUBLE));
    }
    Term whole = value.to(dtype == DType.UINT32 ? Scalar.LONG : Scalar.holding(dtype));
    return whole.max(whole.like(Elements.min(dtype))).min(whole.like(Elements.max(dtype)));
  }

  /** Returns the stored element whose bits, as {@link Elements#bits} gives them, a long holds. */
  public static Term fromBits(DType dtype, Term bits) {
    return switch (dtype) {
      case FLOAT32 -> Term.intrinsic("bitsToFloat", Scalar.FLOAT, bits.to(Scalar.INT));
      case FLOAT64 -> Term.intrinsic("bitsToDouble", Scalar.DOUBLE, bits);
      default -> bits.to(Scalar.holding(dtype));
    };
  }

  /** Returns a float64 that may differ between the plans that share a program. */
  static Term parameter(double value) {
    return fromBits(
        DType.FLOAT64, Term.leaf(Op.PARAMETER, Scalar.LONG, Double.doubleToRawLongBits(value)));
  }

  /** Maps a value to one that signed comparison orders rightly, and back: it is its own inverse. */
  public static Term ordered(DType dtype, Term value) {
    return dtype == DType.UINT64 ? value.xor(value.like(Long.MIN_VALUE)) : value;
  }

  /**
   * Casts floats to a float dtype, and integers to an integer dtype that must hold them. Leaves a
   * tensor of another kind as it is.
   */
  public static Node withinKind(Node t, DType dtype, String function) {
    DType from = t.dtype();
    if (from == dtype
        || from.isFloat() != dtype.isFloat()
        || from == DType.BOOL
        || dtype == DType.BOOL) {
      return t;
    }
    boolean widens =
        dtype.bytes() > from.bytes() && (dtype.isSignedInteger() || from.isUnsignedInteger());
    if (dtype.isFloat() || widens) {
      return cast(t, dtype);
    }
    int bits = Byte.SIZE * dtype.bytes() - (dtype.isSignedInteger() ? 1 : 0);
    // A uint64 past the range of int64 is checked as that range's end.
    long most =
        bits >= Long.SIZE - 1 ? Long.MAX_VALUE - (from == DType.UINT64 ? 1 : 0) : (1L << bits) - 1;
    return Conditions.integersWithin(
        cast(t, dtype),
        new Operand.Strong(t),
        dtype.isSignedInteger() ? -most - 1 : 0,
        most,
        function,
        value ->
            "the input holds %s, which is out of range for the model's %s".formatted(value, dtype));
  }
}
