package io.sparktensor.spark.format.parquet;

import io.sparktensor.spark.format.UnsupportedFile;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.Encoding;
import org.apache.parquet.hadoop.metadata.ColumnChunkMetaData;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;

/** Tells from a chunk's pages how much memory Spark's vectors need for its rows. */
final class RowSizes {
  /** What Spark's reader keeps for each value besides the value: levels, a key and a flag. */
  private static final int OVERHEAD_BYTES = 13;

  /** Any heap holds the values of a smaller page, so they are not looked at one by one. */
  private static final int LARGE_PAGE_BYTES = 16 << 20;

  private final ColumnDescriptor column;
  private final ColumnChunkMetaData chunk;
  private final boolean isBinary;

  /** A dictionary stores a repeated value once, so the chunk's size says little about its rows. */
  private double valueBytes;

  /** Of the last row so far, which may go on in the next page. */
  private double rowBytes;

  RowSizes(ColumnDescriptor column, ColumnChunkMetaData chunk) {
    this.column = column;
    this.chunk = chunk;
    this.isBinary = column.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.BINARY;
    this.valueBytes = ChunkValues.width(column.getPrimitiveType());
  }

  double chunkBytes() {
    double entries = (double) chunk.getValueCount();
    return entries * OVERHEAD_BYTES
        + Math.max((double) chunk.getTotalUncompressedSize(), entries * valueBytes);
  }

  /** Refuses a value or a list that the heap cannot hold. Call it for each page, in order. */
  void check(Page page) {
    int size = page.values().remaining();
    double average = (double) size / Math.max(1, page.count());
    if (isBinary && size > LARGE_PAGE_BYTES) {
      UnsupportedFile.requireRoomForValue(
          page.encoding() == Encoding.PLAIN
              ? longestValue(page)
              : size / Math.max(1, page.valueCount(column.getMaxDefinitionLevel())));
    }
    if (page.isDictionary()) {
      valueBytes = average;
    } else if (column.getMaxRepetitionLevel() > 0) {
      checkLists(page, isBinary && !page.encoding().usesDictionary() ? average : valueBytes);
    }
  }

  private int longestValue(Page page) {
    ByteBuffer values = page.values().duplicate().order(ByteOrder.LITTLE_ENDIAN);
    int longest = 0;
    for (int left = page.valueCount(column.getMaxDefinitionLevel()); left > 0; left--) {
      longest = Math.max(longest, ChunkValues.takeBinary(values).remaining());
    }
    return longest;
  }

  private void checkLists(Page page, double entryBytes) {
    HybridRuns levels = HybridRuns.levels(page.repetitions(), column.getMaxRepetitionLevel());
    // Spark's vectors double the overhead as they grow, but take four bytes for each of a string's.
    double cost = entryBytes + OVERHEAD_BYTES / 2.0;
    double largest = 0;
    for (int left = page.count(); left > 0; ) {
      int step = Math.min(left, levels.equalCount());
      rowBytes = levels.peek() == 0 ? cost : rowBytes + step * cost;
      largest = Math.max(largest, rowBytes);
      levels.skip(step);
      left -= step;
    }
    UnsupportedFile.requireRoomForValue((long) largest);
  }
}
