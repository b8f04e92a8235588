package io.sparktensor.spark.results;

import static io.sparktensor.spark.results.Move.one;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.results.reference.PlainNumbers;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** Steps that work element by element. */
final class ElementMoves {
  static final List<Move> ALL =
      Stream.of(
              Stream.of(
                      "abs",
                      "neg",
                      "sqrt",
                      "exp",
                      "log",
                      "tanh",
                      "sigmoid",
                      "round",
                      "floor",
                      "isnan",
                      "sin",
                      "cos",
                      "tan",
                      "asin",
                      "acos",
                      "atan",
                      "sinh",
                      "cosh",
                      "log2",
                      "log10",
                      "log1p",
                      "expm1",
                      "erf",
                      "sign",
                      "ceil",
                      "trunc",
                      "isfinite",
                      "isinf",
                      "bitwise_not",
                      "bitwise_count")
                  .map(name -> one((dice, t) -> Call.of("tensor_" + name))),
              Stream.of(
                      "add",
                      "sub",
                      "mul",
                      "div",
                      "pow",
                      "minimum",
                      "maximum",
                      "eq",
                      "ne",
                      "lt",
                      "le",
                      "gt",
                      "ge",
                      "bitwise_and",
                      "bitwise_or",
                      "bitwise_xor",
                      "left_shift",
                      "right_shift",
                      "atan2",
                      "hypot",
                      "mod",
                      "floor_div")
                  .map(
                      name ->
                          one(
                              (dice, t) ->
                                  Call.of("tensor_" + name)
                                      .eitherSide(dice, operand("b", dice, t)))),
              Stream.of(
                  one(ElementMoves::normalize),
                  one(ElementMoves::where),
                  one(ElementMoves::clip),
                  one(
                      (dice, t) ->
                          Call.of("tensor_nan_to_num")
                              .maybe(dice, "nan", dice.data().nextGaussian())),
                  one(ElementMoves::isIn)))
          .flatMap(moves -> moves)
          .toList();

  private ElementMoves() {}

  /** A number, an array or a tensor that broadcasts with {@code t}. */
  private static Object operand(String parameter, Dice dice, NaiveTensor t) {
    int length = t.rank() == 0 ? 3 : t.size(-1);
    SplittableRandom data = dice.data();
    return switch (dice.form("operand " + parameter, 12)) {
      case 0 -> data.nextInt(-3, 100);
      case 1 -> data.nextLong(data.nextBoolean() ? 5 : 300);
      case 2 -> data.nextGaussian();
      case 3 -> new PlainNumbers(List.of(BigDecimal.valueOf(data.nextInt(1, 999), 2)));
      case 4 -> new PlainNumbers(List.of(data.nextInt(1, 100)));
      case 5 -> data.longs(length, -300, 300).toArray();
      case 6 -> data.doubles(length).toArray();
      case 7 -> Call.PREVIOUS;
      default -> dice.tensor(dice.dtype(), dice.broadcastable(t.shape()));
    };
  }

  private static Call where(Dice dice, NaiveTensor t) {
    Call call = Call.of("tensor_where");
    if (dice.form("c", 3) == 0) {
      return call.with("a", operand("a", dice, t)).with("b", operand("b", dice, t));
    }
    call.with("c", dice.tensor(DType.BOOL, dice.broadcastable(t.shape())));
    return call.eitherSide(dice, operand("b", dice, t));
  }

  private static Call clip(Dice dice, NaiveTensor t) {
    return Call.of("tensor_clip")
        .with("low", dice.gives("low") ? dice.data().nextInt(-3, 3) : operand("low", dice, t))
        .with("high", operand("high", dice, t));
  }

  private static Call isIn(Dice dice, NaiveTensor t) {
    Object values =
        switch (dice.form("values", 4)) {
          case 0 -> new PlainNumbers(dice.data().ints(dice.size(1, 40), -3, 300).boxed().toList());
          case 1 -> dice.data().ints(dice.size(0, 5), -3, 6).toArray();
          case 2 -> operand("b", dice, t);
          default -> dice.tensor(dice.dtype(), dice.shape(dice.family().nextInt(3)));
        };
    return Call.of("tensor_isin").with("b", values);
  }

  private static Call normalize(Dice dice, NaiveTensor t) {
    int axis = dice.gives("axis") ? dice.axis(t.rank()) : -1;
    int length = t.rank() == 0 ? 1 : t.size(axis);
    double[] means = dice.data().doubles(length + 1, -5, 5).toArray();
    double[] deviations = dice.data().doubles(length + 1, 0.25, 8).toArray();
    return Call.of("tensor_normalize")
        .with("mean", dice.gives("mean") ? Arrays.copyOf(means, length) : (Object) means[0])
        .with("std", dice.gives("std") ? Arrays.copyOf(deviations, length) : (Object) deviations[0])
        .maybe(dice, "axis", axis);
  }
}
