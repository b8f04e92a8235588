package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.List;
import java.util.stream.Stream;

/** NumPy 2's {@code result_type}. */
final class Promotion {
  private static final List<DType> NARROWEST_FIRST =
      Stream.of(
              "bool",
              "uint8",
              "int8",
              "uint16",
              "int16",
              "uint32",
              "int32",
              "uint64",
              "int64",
              "float16",
              "bfloat16",
              "float32",
              "float64")
          .map(DType::of)
          .toList();

  private Promotion() {}

  static boolean isWeak(Object operand) {
    return operand instanceof Number || operand instanceof PlainNumbers;
  }

  static DType of(Object left, Object right) {
    DType a = Conversions.tensor(left).dtype();
    DType b = Conversions.tensor(right).dtype();
    if (isWeak(left) || isWeak(right)) {
      return isWeak(left) ? withWeak(b, a) : withWeak(a, b);
    }
    return NARROWEST_FIRST.stream()
        .filter(dtype -> holds(dtype, a) && holds(dtype, b))
        .findFirst()
        .orElseThrow();
  }

  private static DType withWeak(DType strong, DType weak) {
    if (weak.isFloat()) {
      return strong.isFloat() ? strong : DType.FLOAT64;
    }
    return strong == DType.BOOL ? DType.INT64 : strong;
  }

  /** NumPy's safe casts, by which float64 holds every integer. */
  private static boolean holds(DType wide, DType narrow) {
    if (wide == narrow || narrow == DType.BOOL || wide == DType.FLOAT64) {
      return true;
    }
    return wide != DType.BFLOAT16
        && wide.bytes() > narrow.bytes()
        && (wide.isFloat()
            || narrow.isUnsignedInteger()
            || (wide.isSignedInteger() && narrow.isSignedInteger()));
  }
}
