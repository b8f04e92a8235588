package io.sparktensor.spark.source;

import java.io.Closeable;
import java.io.IOException;
import java.util.List;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.jspecify.annotations.Nullable;

/** Reads one task's part of one file. It opens the file in the first call of {@link #next}. */
interface SplitReader extends Closeable {
  /** At least one row, with a vector for each field of the scan's schema. */
  record Vectors(int rows, List<ColumnVector> columns) {}

  /** Returns null at the end. The caller closes the vectors before it calls this reader again. */
  @Nullable Vectors next() throws IOException;
}
