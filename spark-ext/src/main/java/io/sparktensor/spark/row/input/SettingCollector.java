package io.sparktensor.spark.row.input;

import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.ObjectColumn;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;

/** Collects settings, such as axes and shapes. */
final class SettingCollector extends ColumnCollector {
  private ObjectColumn values = new ObjectColumn();

  SettingCollector(SqlArgument operand) {
    super(operand);
  }

  @Override
  long append(InputRow input, InternalRow row, int ordinal) {
    DataType type = operand.expression().dataType();
    Object value = row.isNullAt(ordinal) ? null : operand.setting(row, ordinal, type);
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
