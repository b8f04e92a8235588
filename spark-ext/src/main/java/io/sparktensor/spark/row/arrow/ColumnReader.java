package io.sparktensor.spark.row.arrow;

import io.sparktensor.spark.format.arrow.RecordBatch;
import java.io.IOException;
import org.apache.spark.sql.vectorized.ColumnVector;

/** Gathers the rows of one column, from any number of record batches, into vectors. */
interface ColumnReader {
  /** Moves on to another record batch, which it borrows until its rows' vector is closed. */
  void bind(RecordBatch batch) throws IOException;

  /** Returns how many rows from {@code row} on are known to fit the vector; 0 if it is full. */
  long room(long row) throws IOException;

  /** Adds at most as many rows as {@link #room} has just allowed. */
  void append(long row, int count) throws IOException;

  /** Hands over the rows added since the last call. The caller closes the vector. */
  ColumnVector finish() throws IOException;
}
