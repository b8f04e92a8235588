package io.sparktensor.spark.exec;

import io.sparktensor.gpu.search.Vectors;
import io.sparktensor.gpu.search.VectorsBuilder;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Some rows of one side of a search, and their vectors. Spark holds a block as two byte arrays,
 * which any serializer takes. A row's <em>place</em> is its partition, its block there, and its
 * number in that.
 */
@SuppressWarnings("ArrayRecordComponent") // never compared
record RowBlock(Vectors vectors, byte[] rows) {
  private static final int ROW_BITS = Integer.numberOfTrailingZeros(VectorsBuilder.MAX_COUNT);
  private static final int BLOCK_BITS = 24;

  static RowBlock of(byte[][] bytes) {
    return new RowBlock(new Vectors(bytes[0]), bytes[1]);
  }

  /** The rows' bytes follow a table of where each starts and the last one ends. */
  static byte[][] bytes(Vectors vectors, List<byte[]> rows) {
    int start = (rows.size() + 1) * Long.BYTES;
    ByteBuffer bytes = ByteBuffer.allocate(start + rows.stream().mapToInt(row -> row.length).sum());
    for (byte[] row : rows) {
      bytes.putLong(start);
      start += row.length;
    }
    bytes.putLong(start);
    rows.forEach(bytes::put);
    return new byte[][] {vectors.bytes(), bytes.array()};
  }

  /** Returns the number of a partition's first block. */
  static long firstOf(int partition) {
    return (long) partition << BLOCK_BITS;
  }

  static long place(long block, int row) {
    return (block << ROW_BITS) + row;
  }

  /** Returns the number of a place's block, counted over all partitions. */
  static long blockOf(long place) {
    return place >>> ROW_BITS;
  }

  static int partitionOf(long block) {
    return (int) (block >>> BLOCK_BITS);
  }

  static int rowOf(long place) {
    return (int) (place % VectorsBuilder.MAX_COUNT);
  }

  long number() {
    return blockOf(vectors.label(0).place());
  }

  static ByteBuffer row(byte[] bytes, int row) {
    ByteBuffer rows = ByteBuffer.wrap(bytes);
    int start = (int) rows.getLong(row * Long.BYTES);
    return rows.slice(start, (int) rows.getLong((row + 1) * Long.BYTES) - start);
  }
}
