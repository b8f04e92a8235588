package io.sparktensor.spark.exec;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.spark.row.TensorColumnVector;
import io.sparktensor.spark.row.input.InputRow;
import io.sparktensor.spark.shim.Internals;
import java.util.Objects;
import java.util.function.IntToLongFunction;
import java.util.function.Predicate;
import java.util.function.UnaryOperator;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** The child's output, as rows that may lie in columnar batches. */
abstract class ChildRows {
  /** The rows of a columnar batch that pass the filter: the first {@code count} of {@code rows}. */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  record SelectedRows(ColumnarBatch batch, int[] rows, int count) {
    /** Returns those rows of one of the batch's columns, without a copy. The caller closes them. */
    TensorColumn of(TensorColumn column) {
      return column.view(count == column.rows() ? column : column.select(rows, count));
    }
  }

  final InputRow row = new InputRow();

  /** The array that {@link #row} was cut from, as errors name it, if the child says so. */
  @Nullable String array;

  /** The row's index in {@link #array}. */
  long arrayIndex;

  /**
   * Tells whether there is another row. This may read from the child, and so invalidate the last.
   */
  abstract boolean hasNext();

  /** Points {@link #row} at the next row. */
  abstract void advance();

  /** Returns the rows of a columnar batch, if the next row is the first of them. */
  @Nullable SelectedRows startingBatch() {
    return null;
  }

  static ChildRows ofRows(scala.collection.Iterator<InternalRow> rows) {
    return new ChildRows() {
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
  static ChildRows ofBatches(
      scala.collection.Iterator<ColumnarBatch> batches,
      @Nullable Predicate<InternalRow> filter,
      UnaryOperator<InternalRow> withCopies) {
    return new ChildRows() {
      private @Nullable SelectedRows current;
      private int next;
      private IntToLongFunction indices = row -> row;

      /** What the filter threw. Under a limit, the query may never need that row. */
      private @Nullable Exception failure;

      @Override
      boolean hasNext() {
        while (current == null || next == current.count()) {
          if (current != null) {
            Internals.release(current.batch());
            current = null;
          }
          if (failure != null) {
            throw ExceptionUtils.asRuntimeException(failure);
          }
          if (!batches.hasNext()) {
            return false;
          }
          current = select(batches.next());
          noteOrigin(current.batch());
          next = 0;
        }
        return true;
      }

      private void noteOrigin(ColumnarBatch batch) {
        array = null;
        for (int column = 0; column < batch.numCols(); column++) {
          TensorColumnVector.Origin origin =
              batch.column(column) instanceof TensorColumnVector tensors ? tensors.origin() : null;
          if (origin != null) {
            array = origin.array();
            indices = origin.indices();
          }
        }
      }

      private SelectedRows select(ColumnarBatch batch) {
        int[] rows = new int[batch.numRows()];
        int count = 0;
        try {
          for (int index = 0; index < rows.length; index++) {
            if (filter == null || filter.test(batch.getRow(index))) {
              rows[count++] = index;
            }
          }
        } catch (Exception e) {
          failure = e;
        }
        return new SelectedRows(batch, rows, count);
      }

      @Override
      void advance() {
        ColumnarBatch batch = Objects.requireNonNull(current).batch();
        int index = current.rows()[next++];
        arrayIndex = indices.applyAsLong(index);
        row.pointTo(batch, index, withCopies.apply(batch.getRow(index)));
      }

      @Override
      @Nullable SelectedRows startingBatch() {
        return next == 0 ? current : null;
      }
    };
  }
}
