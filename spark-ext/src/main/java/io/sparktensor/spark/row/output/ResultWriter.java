package io.sparktensor.spark.row.output;

import io.sparktensor.gpu.batch.TensorColumn;
import java.util.List;

/** Writes the tensors that one call computed into a field of a row. A writer serves one thread. */
interface ResultWriter {
  /** Writes a row in which no part is NULL. */
  void write(List<TensorColumn> parts, int row, OutputRow output, int field);
}
