package io.sparktensor.spark.source;

import io.sparktensor.spark.format.ByteSource;
import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.datasources.PartitionedFile;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Not yet read. */
final class ParquetSplit implements SplitReader {
  ParquetSplit(Scan scan, PartitionedFile split) {}

  static boolean recognizes(ByteSource file) throws IOException {
    return false;
  }

  static StructType schema(SparkSession session, FileStatus file, Configuration conf)
      throws IOException {
    throw new UnsupportedOperationException();
  }

  static void configure(SparkSession session, Configuration conf) {}

  @Override
  public @Nullable Vectors next() {
    throw new UnsupportedOperationException();
  }

  @Override
  public void close() {}
}
