package io.sparktensor.spark.format.parquet;

import java.nio.ByteBuffer;
import org.apache.parquet.column.Encoding;

/**
 * A page, decompressed, in one form for both versions of the format. The buffers are little-endian,
 * and have {@link #PADDING} beyond their limits.
 *
 * @param count the values of a dictionary, or the entries of a data page
 * @param repetitions the repetition levels, as {@link HybridRuns}
 * @param definitions the definition levels, as {@link HybridRuns}
 * @param values those that are not NULL
 */
record Page(
    boolean isDictionary,
    int count,
    ByteBuffer repetitions,
    ByteBuffer definitions,
    Encoding encoding,
    ByteBuffer values) {

  /** Lets a decoder load a long at any position of a page. */
  static final int PADDING = Long.BYTES;

  /**
   * Counts the values that are stored, which are those of the column's highest definition level.
   */
  int valueCount(int highestLevel) {
    if (isDictionary) {
      return count;
    }
    HybridRuns levels = HybridRuns.levels(definitions, highestLevel);
    int present = 0;
    for (int left = count; left > 0; ) {
      int step = Math.min(left, levels.equalCount());
      present += levels.peek() == highestLevel ? step : 0;
      levels.skip(step);
      left -= step;
    }
    return present;
  }
}
