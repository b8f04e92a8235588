package io.sparktensor.spark.row.arrow;

import io.sparktensor.spark.format.arrow.LocatedTensors;
import io.sparktensor.spark.format.arrow.RecordBatch;
import io.sparktensor.spark.format.arrow.TensorCells;
import io.sparktensor.spark.format.arrow.TensorCells.Cell;
import io.sparktensor.spark.format.arrow.TensorLayout;
import java.io.IOException;
import java.util.Objects;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.jspecify.annotations.Nullable;

/** Reads a column of tensors: their types at once, and their values when the vector wants them. */
final class TensorColumnReader implements ColumnReader {
  /** Makes a vector of rows whose values are not yet read. */
  interface Presenter {
    ColumnVector present(LocatedTensors rows) throws IOException;
  }

  private final int position;
  private final @Nullable TensorLayout layout;
  private final long batchBytes;
  private final Presenter presenter;
  private @Nullable TensorCells cells;
  private LocatedTensors rows;
  private long bytes;

  /** The row last found, which is kept because a compressed buffer cannot be read again. */
  private long foundRow;

  private @Nullable Cell found;

  TensorColumnReader(
      int position, @Nullable TensorLayout layout, long batchBytes, Presenter presenter) {
    this.position = position;
    this.layout = layout;
    this.batchBytes = batchBytes;
    this.presenter = presenter;
    this.rows = new LocatedTensors(layout);
  }

  @Override
  public void bind(RecordBatch batch) throws IOException {
    cells = new TensorCells(batch.column(position), layout);
    foundRow = -1;
  }

  @Override
  public long room(long row) throws IOException {
    TensorCells array = Objects.requireNonNull(cells);
    if (row != foundRow) {
      found = array.find(row);
      foundRow = row;
    }
    if (found == null) {
      return 1;
    }
    long fitting = Math.max(0, batchBytes - bytes) / Math.max(1, found.type().bytes());
    if (fitting == 0) {
      return rows.rows() == 0 ? 1 : 0;
    }
    return array.isUniform() ? fitting : 1;
  }

  @Override
  public void append(long row, int count) throws IOException {
    TensorCells array = Objects.requireNonNull(cells);
    if (found == null) {
      rows.addNulls(count);
      return;
    }
    if (count > 1) {
      // The last row's check covers those before it.
      array.find(row + count - 1);
    }
    rows.add(array.values(), found, count);
    bytes += (long) found.type().bytes() * count;
  }

  @Override
  public ColumnVector finish() throws IOException {
    LocatedTensors full = rows;
    rows = new LocatedTensors(layout);
    bytes = 0;
    return presenter.present(full);
  }
}
