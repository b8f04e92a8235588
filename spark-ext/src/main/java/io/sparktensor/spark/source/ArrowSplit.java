package io.sparktensor.spark.source;

import io.sparktensor.spark.format.ByteSource;
import java.io.IOException;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Not yet read. */
final class ArrowSplit implements SplitReader {
  ArrowSplit(Scan scan, PartitionedFile split, ByteSource file) {}

  static boolean recognizes(ByteSource file) throws IOException {
    return false;
  }

  static StructType schema(ByteSource file) throws IOException {
    throw new UnsupportedOperationException();
  }

  @Override
  public @Nullable Vectors next() {
    throw new UnsupportedOperationException();
  }

  @Override
  public void close() {}
}
