package io.sparktensor.spark.catalyst;

import io.sparktensor.spark.catalyst.feed.InputRow;
import io.sparktensor.spark.catalyst.version.Internals;
import java.util.Objects;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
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

  /** Returns the columnar batch that starts with the next row, if all its rows will be given. */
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

  /** Gives only the rows that pass {@code filter}, if there is one. */
  static Input ofBatches(
      scala.collection.Iterator<ColumnarBatch> batches,
      @Nullable Predicate<InternalRow> filter,
      UnaryOperator<InternalRow> withCopies) {
    return new Input() {
      private @Nullable ColumnarBatch batch;
      private int next;
      private boolean nextPasses;

      @Override
      boolean hasNext() {
        while (!nextPasses && hasUnread()) {
          nextPasses = filter == null || filter.test(Objects.requireNonNull(batch).getRow(next));
          next += nextPasses ? 0 : 1;
        }
        return nextPasses;
      }

      private boolean hasUnread() {
        while (batch == null || next == batch.numRows()) {
          if (batch != null) {
            Internals.release(batch);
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
        row.pointTo(Objects.requireNonNull(batch), next, withCopies.apply(batch.getRow(next)));
        next++;
        nextPasses = false;
      }

      @Override
      @Nullable ColumnarBatch startingBatch() {
        return next == 0 && filter == null ? batch : null;
      }
    };
  }
}
