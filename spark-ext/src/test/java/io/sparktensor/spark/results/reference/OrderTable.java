package io.sparktensor.spark.results.reference;

/** More lines of {@link Reference}. */
final class OrderTable {
  private OrderTable() {}

  static void define() {}
}
