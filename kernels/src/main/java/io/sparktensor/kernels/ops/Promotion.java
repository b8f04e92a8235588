package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import java.util.Collection;
import java.util.List;

/** Result dtypes, by NumPy 2's rules. */
public final class Promotion {
  private Promotion() {}

  /**
   * Returns the dtype that two operands meet in. A weak one yields unless it is of a higher kind.
   */
  public static DType of(Operand a, Operand b) {
    return ofAll(List.of(a, b));
  }

  /** Returns the dtype that any number of operands meet in. */
  public static DType ofAll(List<Operand> operands) {
    DType strong =
        common(operands.stream().filter(each -> !each.isWeak()).map(Operand::dtype).toList());
    DType weak =
        operands.stream()
            .filter(Operand::isWeak)
            .map(each -> widest(each.dtype()))
            .reduce(DType.BOOL, Promotion::of);
    return kind(weak) > kind(strong) ? weak : strong;
  }

  /**
   * Returns {@code numpy.result_type} of many dtypes. A float goes first, because float16 holds
   * int8 and uint8, but not the int16 that those two would meet in.
   */
  public static DType common(Collection<DType> dtypes) {
    DType start = dtypes.stream().filter(DType::isFloat).findFirst().orElse(DType.BOOL);
    return dtypes.stream().reduce(start, Promotion::of);
  }

  /** Returns {@code numpy.result_type}. */
  public static DType of(DType a, DType b) {
    if (a == b || b == DType.BOOL) {
      return a;
    }
    if (a == DType.BOOL) {
      return b;
    }
    if (a.isFloat() || b.isFloat()) {
      DType x = smallestFloat(a);
      DType y = smallestFloat(b);
      return x != y && x.bytes() == y.bytes() ? DType.FLOAT32 : wider(x, y);
    }
    if (a.isSignedInteger() == b.isSignedInteger()) {
      return wider(a, b);
    }
    return wider(smallestSigned(b.isSignedInteger() ? a : b), a.isSignedInteger() ? a : b);
  }

  /** Returns the narrowest float that NumPy casts {@code dtype} to safely. */
  public static DType smallestFloat(DType dtype) {
    if (dtype.isFloat()) {
      return dtype;
    }
    return dtype.bytes() == 1 ? DType.FLOAT16 : dtype.bytes() == 2 ? DType.FLOAT32 : DType.FLOAT64;
  }

  /** Returns the float that two operands meet in. For int8 and uint8 that is still float16. */
  static DType smallestFloat(Operand a, Operand b) {
    return a.isWeak() || b.isWeak()
        ? smallestFloat(of(a, b))
        : of(smallestFloat(a.dtype()), smallestFloat(b.dtype()));
  }

  /** Returns the dtype of an operation that NumPy has for every dtype but bool. */
  static DType ofNumber(DType dtype) {
    return dtype == DType.BOOL ? DType.INT8 : dtype;
  }

  /** Returns the dtype of a sum or product. */
  public static DType ofSum(DType dtype) {
    return dtype.isFloat() ? dtype : dtype.isUnsignedInteger() ? DType.UINT64 : DType.INT64;
  }

  /** Returns the dtype of a mean or a true division. */
  public static DType ofMean(DType dtype) {
    return dtype.isFloat() ? dtype : DType.FLOAT64;
  }

  private static DType smallestSigned(DType unsigned) {
    return switch (unsigned) {
      case UINT8 -> DType.INT16;
      case UINT16 -> DType.INT32;
      case UINT32 -> DType.INT64;
      default -> DType.FLOAT64;
    };
  }

  private static DType wider(DType first, DType second) {
    return first.bytes() >= second.bytes() ? first : second;
  }

  private static int kind(DType dtype) {
    return dtype == DType.BOOL ? 0 : dtype.isFloat() ? 2 : 1;
  }

  private static DType widest(DType dtype) {
    return dtype == DType.BOOL ? dtype : dtype.isFloat() ? DType.FLOAT64 : DType.INT64;
  }
}
