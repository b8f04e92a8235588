package io.sparktensor.spark.sink;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.spark.sql.catalyst.InternalRow;

/** The rows of one file. Every format's header depends on them all, so they are gathered first. */
interface FileContent {
  /** Checks and keeps a row, which it borrows. */
  void add(InternalRow row) throws IOException;

  /** Encodes the rows, once. It may close {@code output}. */
  void writeTo(OutputStream output) throws IOException;
}
