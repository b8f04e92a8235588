package io.sparktensor.spark.results;

import java.util.List;

/** Steps that change colours. */
final class ColourMoves {
  static final List<Move> ALL = List.of();

  private ColourMoves() {}
}
