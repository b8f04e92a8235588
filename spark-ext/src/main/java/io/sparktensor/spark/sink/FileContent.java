package io.sparktensor.spark.sink;

import java.io.IOException;
import org.apache.spark.sql.catalyst.InternalRow;

/** The rows of one file. Most formats have a header that depends on them all. */
interface FileContent extends AutoCloseable {
  /** Checks and keeps a row, which it borrows. */
  void add(InternalRow row) throws IOException;

  /** Writes what the file still lacks, once. */
  void finish() throws IOException;

  /** Frees memory, whether or not the file was written. */
  @Override
  default void close() {}
}
