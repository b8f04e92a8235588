package io.sparktensor.spark.sink;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.spark.sql.catalyst.InternalRow;

/** The rows of one file. Every format's header depends on them all. */
interface FileContent extends AutoCloseable {
  /** Checks and keeps a row, which it borrows. */
  void add(InternalRow row) throws IOException;

  /** Encodes what the file still lacks, once. It may close {@code output}. */
  void writeTo(OutputStream output) throws IOException;

  /** Frees memory, whether or not the file was written. */
  @Override
  default void close() {}
}
