package io.sparktensor.spark.catalyst.feed;

import io.sparktensor.gpu.batch.Feed;
import io.sparktensor.gpu.batch.NumberColumn;
import org.apache.spark.sql.catalyst.InternalRow;

/** Collects numbers, seeds and keys. */
final class NumberFeeder extends Feeder {
  private NumberColumn numbers = new NumberColumn();

  NumberFeeder(Operand operand) {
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
  Feed finish() {
    Feed finished = numbers;
    numbers = new NumberColumn();
    return finished;
  }
}
