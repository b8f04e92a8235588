package io.sparktensor.spark.format.write;

import java.util.Map;

/** The mark in the metadata of the files that have any, so that the layout can change later. */
final class FormatVersion {
  static final Map<String, String> METADATA = Map.of("sparktensor.format.version", "1");

  private FormatVersion() {}
}
