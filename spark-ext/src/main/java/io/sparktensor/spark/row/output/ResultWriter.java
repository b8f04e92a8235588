package io.sparktensor.spark.row.output;

import io.sparktensor.gpu.batch.TensorColumn;

/** Writes a computed tensor into a field of a row. A writer serves one thread. */
interface ResultWriter {
  /** Writes a row of {@code column} that is not NULL. */
  void write(TensorColumn column, int row, OutputRow output, int field);
}
