package io.sparktensor.spark.results;

import java.util.List;

/** Steps that filter, warp or take spectra. */
final class FilterMoves {
  static final List<Move> ALL = List.of();

  private FilterMoves() {}
}
