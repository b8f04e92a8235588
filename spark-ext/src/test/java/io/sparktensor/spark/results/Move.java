package io.sparktensor.spark.results;

import io.sparktensor.spark.results.reference.NaiveTensor;
import java.util.List;
import java.util.function.BiFunction;

/**
 * One step of a random chain: a call, or the few that leave tensors for a SQL value and come back.
 */
interface Move {
  /** Draws arguments that suit the tensor so far. */
  List<Call> draw(Dice dice, NaiveTensor t);

  static Move one(BiFunction<Dice, NaiveTensor, Call> call) {
    return (dice, t) -> List.of(call.apply(dice, t));
  }
}
