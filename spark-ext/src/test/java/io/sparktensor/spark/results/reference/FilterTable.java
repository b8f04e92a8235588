package io.sparktensor.spark.results.reference;

/** More lines of {@link Reference}. */
final class FilterTable {
  private FilterTable() {}

  static void define() {}
}
