package io.sparktensor.spark.row.input;

import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** The row being read. Where it lies in a columnar batch, readers can go to the vectors. */
public final class InputRow {
  private InternalRow row = InternalRow.empty();
  private @Nullable ColumnarBatch batch;
  private int index;

  public void pointTo(InternalRow row) {
    this.row = row;
    this.batch = null;
  }

  /** {@code row} is the batch's row at {@code index}, perhaps with more fields after its own. */
  public void pointTo(ColumnarBatch batch, int index, InternalRow row) {
    this.row = row;
    this.batch = batch;
    this.index = index;
  }

  public InternalRow row() {
    return row;
  }

  @Nullable ColumnVector vector(int ordinal) {
    return batch == null || ordinal >= batch.numCols() ? null : batch.column(ordinal);
  }

  int index() {
    return index;
  }
}
