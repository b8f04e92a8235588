package io.sparktensor.spark.format.write;

import java.util.Locale;

/** The values of the write option {@code compression}. */
public enum Compression {
  NONE,
  LZ4,
  ZSTD,
  DEFLATE,
  GZIP;

  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
