package io.sparktensor.spark.row.input;

import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.NumberColumn;
import org.apache.spark.sql.catalyst.InternalRow;

/** Collects numbers, seeds and keys. */
final class NumberCollector extends ColumnCollector {
  private NumberColumn numbers = new NumberColumn();

  NumberCollector(SqlArgument operand) {
    super(operand);
  }

  @Override
  long append(InputRow input, InternalRow row, int ordinal) {
    if (row.isNullAt(ordinal)) {
      numbers.appendNull();
    } else {
      numbers.append(operand.number(row, ordinal));
    }
    return Long.BYTES;
  }

  @Override
  void appendNull() {
    numbers.appendNull();
  }

  @Override
  BatchColumn finish() {
    BatchColumn finished = numbers;
    numbers = new NumberColumn();
    return finished;
  }
}
