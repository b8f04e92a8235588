package io.sparktensor.spark.results;

import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.Stream;

/** The steps that random chains are made of. */
final class Moves {
  static final List<Move> ALL =
      Stream.of(
              ReductionMoves.ALL,
              MovementMoves.ALL,
              ConversionMoves.ALL,
              ElementMoves.ALL,
              ShapeMoves.ALL,
              LaneMoves.ALL,
              FilterMoves.ALL,
              ColourMoves.ALL)
          .flatMap(List::stream)
          .toList();

  /** Favours movements, since a chain of reductions soon has nothing left to work on. */
  private static final List<List<Move>> FAMILIES =
      List.of(
          ReductionMoves.ALL,
          MovementMoves.ALL,
          MovementMoves.ALL,
          ConversionMoves.ALL,
          ElementMoves.ALL,
          ElementMoves.ALL,
          ShapeMoves.ALL,
          LaneMoves.ALL,
          FilterMoves.ALL,
          ColourMoves.ALL);

  private Moves() {}

  static Move any(SplittableRandom random) {
    List<Move> family = FAMILIES.get(random.nextInt(FAMILIES.size()));
    return family.get(random.nextInt(family.size()));
  }
}
