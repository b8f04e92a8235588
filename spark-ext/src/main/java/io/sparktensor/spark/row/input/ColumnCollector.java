package io.sparktensor.spark.row.input;

import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.kernels.TensorException;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.BoundReference;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;

/** Collects one operand's values, batch after batch. */
abstract class ColumnCollector implements AutoCloseable {
  final SqlArgument operand;

  /** The operand's column in the input, or -1 if it has to be computed. */
  final int column;

  private final GenericInternalRow computed = new GenericInternalRow(1);

  ColumnCollector(SqlArgument operand) {
    this.operand = operand;
    this.column = operand.expression() instanceof BoundReference bound ? bound.ordinal() : -1;
  }

  /** Adds the operand's value for a row, and returns about how many bytes that took. */
  final long append(InputRow input) {
    InternalRow row = input.row();
    if (column < 0) {
      computed.update(0, operand.expression().eval(row));
    }
    try {
      return column < 0 ? append(input, computed, 0) : append(input, row, column);
    } catch (TensorException e) {
      if (!operand.lenient()) {
        throw e.in(operand.function());
      }
      appendNull();
      return 0;
    }
  }

  /** For a lenient operand, it must add nothing if it refuses the value. */
  abstract long append(InputRow input, InternalRow row, int ordinal);

  abstract void appendNull();

  /** Hands over the values added since the last call. The caller closes them. */
  abstract BatchColumn finish();

  /** Releases values that were never handed over. */
  @Override
  public void close() {}
}
