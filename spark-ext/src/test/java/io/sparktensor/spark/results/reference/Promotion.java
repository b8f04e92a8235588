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

  static DType of(Object... operands) {
    List<DType> strong = dtypes(Stream.of(operands).filter(operand -> !isWeak(operand)));
    return dtypes(Stream.of(operands).filter(Promotion::isWeak)).stream()
        .reduce(common(strong), Promotion::withWeak);
  }

  /** The narrowest dtype that holds them all. */
  static DType common(List<DType> dtypes) {
    return NARROWEST_FIRST.stream()
        .filter(wide -> dtypes.stream().allMatch(dtype -> holds(wide, dtype)))
        .findFirst()
        .orElseThrow();
  }

  static DType ofMean(DType dtype) {
    return dtype.isFloat() ? dtype : DType.FLOAT64;
  }

  private static List<DType> dtypes(Stream<Object> operands) {
    return operands.map(operand -> Conversions.tensor(operand).dtype()).toList();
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
