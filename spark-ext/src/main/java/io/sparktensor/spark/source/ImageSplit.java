package io.sparktensor.spark.source;

import io.sparktensor.spark.format.ByteSource;
import java.io.IOException;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.jspecify.annotations.Nullable;

/** Not yet read. */
final class ImageSplit implements SplitReader {
  ImageSplit(Scan scan, PartitionedFile split, ByteSource file) {}

  static boolean recognizes(ByteSource file) throws IOException {
    return false;
  }

  @Override
  public @Nullable Vectors next() {
    throw new UnsupportedOperationException();
  }

  @Override
  public void close() {}
}
