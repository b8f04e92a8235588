package io.sparktensor.spark.results;

import static io.sparktensor.spark.results.Move.one;

import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.results.reference.Reference;
import java.util.List;
import java.util.stream.Stream;

/** Steps that fold axes. */
final class ReductionMoves {
  static final List<Move> ALL =
      Stream.of(
              "sum",
              "mean",
              "median",
              "min",
              "max",
              "prod",
              "any",
              "all",
              "l1_norm",
              "l2_norm",
              "logsumexp",
              "var",
              "std",
              "argmin",
              "argmax")
          .map(name -> one((dice, t) -> reduce("tensor_" + name, dice, t)))
          .toList();

  private ReductionMoves() {}

  private static Call reduce(String function, Dice dice, NaiveTensor t) {
    Call call = Call.of(function).maybe(dice, "keepdims", dice.family().nextBoolean());
    List<String> parameters = Reference.parameters(function);
    if (parameters.contains("skip_nan")) {
      call.maybe(dice, "skip_nan", dice.family().nextInt(4) > 0);
    }
    if (parameters.contains("ddof")) {
      call.maybe(dice, "ddof", dice.size(0, 2));
    }
    if (parameters.contains("axis")) {
      return dice.form("axis", 4) == 0 ? call : call.with("axis", dice.axis(t.rank()));
    }
    return call.someAxes(dice, t);
  }
}
