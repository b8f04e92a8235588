package io.sparktensor.spark.catalyst;

import io.sparktensor.spark.catalyst.feed.InputRow;
import java.util.Objects;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** The child's output, as rows that may lie in columnar batches. */
abstract class Input {
  final InputRow row = new InputRow();

  /**
   * Tells whether there is another row. This may read from the child, and so invalidate the last.
   */
  abstract boolean hasNext();

  /** Points {@link #row} at the next row. */
  abstract void advance();

  /** Returns the columnar batch that starts with the next row, if one does. */
  @Nullable ColumnarBatch startingBatch() {
    return null;
  }

  static Input ofRows(scala.collection.Iterator<InternalRow> rows) {
    return new Input() {
      @Override
      boolean hasNext() {
        return rows.hasNext();
      }

      @Override
      void advance() {
        row.pointTo(rows.next());
      }
    };
  }

  static Input ofBatches(scala.collection.Iterator<ColumnarBatch> batches) {
    return new Input() {
      private @Nullable ColumnarBatch batch;
      private int next;

      @Override
      boolean hasNext() {
        while (batch == null || next == batch.numRows()) {
          if (batch != null) {
            batch.closeIfFreeable();
            batch = null;
          }
          if (!batches.hasNext()) {
            return false;
          }
          batch = batches.next();
          next = 0;
        }
        return true;
      }

      @Override
      void advance() {
        row.pointTo(Objects.requireNonNull(batch), next++);
      }

      @Override
      @Nullable ColumnarBatch startingBatch() {
        return next == 0 ? batch : null;
      }
    };
  }
}
