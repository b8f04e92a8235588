package io.sparktensor.spark.results;

import static io.sparktensor.spark.results.Move.one;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.NaiveTensor;
import java.util.List;
import java.util.stream.IntStream;

/** Steps that change the dtype, or leave tensors for a SQL value and make one anew. */
final class ConversionMoves {
  static final List<Move> ALL =
      List.of(
          one((dice, t) -> Call.of("tensor_cast").with("dtype", dice.dtype().toString())),
          ConversionMoves::throughBytes,
          ConversionMoves::throughArray,
          ConversionMoves::throughItem,
          ConversionMoves::arange,
          ConversionMoves::oneHot,
          one(ConversionMoves::full),
          (dice, t) -> noise("tensor_rand", dice),
          (dice, t) -> noise("tensor_randn", dice));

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

  private static List<Call> arange(Dice dice, NaiveTensor t) {
    int step = dice.oneOf(List.of(-2, 1, 3));
    return List.of(
        Call.of("tensor_any"),
        Call.of("tensor_item").maybe(dice, "type", "int"),
        Call.of("tensor_arange")
            .with("stop", step * dice.size(0, 40))
            .maybe(dice, "step", dice.gives("fraction") ? (Object) (step * 0.7) : (Object) step));
  }

  private static List<Call> oneHot(Dice dice, NaiveTensor t) {
    int length = dice.size(1, 12);
    Call hot = Call.of("tensor_one_hot").with("length", length);
    return dice.gives("any index")
        ? List.of(hot)
        : List.of(Call.of("tensor_mod").with("b", length), hot);
  }

  private static Call full(Dice dice, NaiveTensor t) {
    int[] shape =
        IntStream.concat(IntStream.of(2), IntStream.of(t.shape()))
            .skip(dice.family().nextInt(2))
            .map(size -> size == 1 ? dice.size(1, 3) : size)
            .toArray();
    return Call.of("tensor_full")
        .with("shape", shape)
        .with("value", Call.PREVIOUS)
        .maybe(dice, "dtype", dice.dtype().toString());
  }

  /** The result so far gives the key. */
  private static List<Call> noise(String function, Dice dice) {
    return List.of(
        Call.of("tensor_max"),
        Call.of("tensor_item").with("type", "bigint"),
        Call.of(function)
            .with("shape", dice.shape(dice.family().nextInt(5)))
            .with("key", Call.PREVIOUS)
            .maybe(dice, "seed", dice.data().nextLong()));
  }

  private static Call typed(String function, Dice dice) {
    return Call.of(function)
        .maybe(dice, "type", SQL_TYPES.get(dice.form("which type", SQL_TYPES.size())));
  }
}
