package io.sparktensor.spark.results;

import static io.sparktensor.spark.results.Move.one;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.NaiveTensor;
import java.util.List;

/** Steps that change the dtype, or leave tensors for a SQL value and come back. */
final class ConversionMoves {
  static final List<Move> ALL =
      List.of(
          one((dice, t) -> Call.of("tensor_cast").with("dtype", dice.dtype().toString())),
          ConversionMoves::throughBytes,
          ConversionMoves::throughArray,
          ConversionMoves::throughItem);

  private static final List<String> SQL_TYPES =
      List.of("boolean", "tinyint", "smallint", "int", "bigint", "float", "double");

  private ConversionMoves() {}

  private static List<Call> throughBytes(Dice dice, NaiveTensor t) {
    DType other = dice.dtype();
    // Only 0 and 1 are bools, and the bytes must divide into whole elements.
    DType dtype = other != DType.BOOL && other.bytes() <= t.dtype().bytes() ? other : t.dtype();
    return List.of(
        Call.of("tensor_to_bytes").with("order", dice.oneOf(List.of("C", "F", "F"))),
        Call.of("tensor_from_bytes")
            .with("dtype", dtype.toString())
            .with("shape", dice.factors(t.count() * t.dtype().bytes() / dtype.bytes()))
            .maybe(dice, "order", dice.oneOf(List.of("C", "F", "F"))));
  }

  private static List<Call> throughArray(Dice dice, NaiveTensor t) {
    return List.of(
        typed("tensor_to_array", dice).maybe(dice, "ndim", Math.max(t.rank(), 1)),
        Call.of("tensor").maybe(dice, "dtype", dice.dtype().toString()));
  }

  private static List<Call> throughItem(Dice dice, NaiveTensor t) {
    return List.of(
        Call.of("tensor_max").maybe(dice, "keepdims", true),
        typed("tensor_item", dice),
        Call.of("tensor").maybe(dice, "dtype", dice.dtype().toString()));
  }

  private static Call typed(String function, Dice dice) {
    return Call.of(function)
        .maybe(dice, "type", SQL_TYPES.get(dice.form("which type", SQL_TYPES.size())));
  }
}
