package io.sparktensor.spark.results.reference;

/** More lines of {@link Reference}. */
final class ColourTable {
  private ColourTable() {}

  static void define() {}
}
