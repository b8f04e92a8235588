package io.sparktensor.spark.results.reference;

/** More lines of {@link Reference}. */
final class MathTable {
  private MathTable() {}

  static void define() {}
}
