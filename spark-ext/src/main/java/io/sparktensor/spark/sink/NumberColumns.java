package io.sparktensor.spark.sink;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.row.input.SqlNumbers;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DecimalType;

/** The SQL types whose values are an array's elements as they are. */
final class NumberColumns {
  private NumberColumns() {}

  static boolean holds(DataType type) {
    return SqlNumbers.isNumber(type) && !(type instanceof DecimalType);
  }

  /** Returns a value's bits, in the low end of the result. */
  static long bits(InternalRow row, int ordinal, DType dtype) {
    return switch (dtype) {
      case BOOL -> row.getBoolean(ordinal) ? 1 : 0;
      case INT8 -> row.getByte(ordinal);
      case INT16 -> row.getShort(ordinal);
      case INT32 -> row.getInt(ordinal);
      case INT64 -> row.getLong(ordinal);
      case FLOAT32 -> Float.floatToRawIntBits(row.getFloat(ordinal));
      case FLOAT64 -> Double.doubleToRawLongBits(row.getDouble(ordinal));
      default -> throw new IllegalArgumentException("no SQL type is " + dtype);
    };
  }
}
