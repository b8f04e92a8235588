package io.sparktensor.spark.catalyst.feed;

import io.sparktensor.gpu.batch.Feed;
import io.sparktensor.gpu.batch.ValueColumn;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;

/** Collects settings, such as axes and shapes. */
final class SettingFeeder extends Feeder {
  private ValueColumn values = new ValueColumn();

  SettingFeeder(Operand operand) {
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
  Feed finish() {
    Feed finished = values;
    values = new ValueColumn();
    return finished;
  }
}
