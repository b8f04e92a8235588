package io.sparktensor.spark.row.input;

import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.ObjectColumn;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;

/** Collects numbers, keys, and settings such as axes. */
final class ObjectCollector extends ColumnCollector {
  private ObjectColumn values = new ObjectColumn();

  ObjectCollector(SqlArgument operand) {
    super(operand);
  }

  @Override
  long append(InputRow input, InternalRow row, int ordinal) {
    Object value = row.isNullAt(ordinal) ? null : operand.value(row, ordinal);
    values.append(value);
    return value instanceof List<?> list ? (long) Long.BYTES * list.size() : Long.BYTES;
  }

  @Override
  void appendNull() {
    values.append(null);
  }

  @Override
  BatchColumn finish() {
    BatchColumn finished = values;
    values = new ObjectColumn();
    return finished;
  }
}
