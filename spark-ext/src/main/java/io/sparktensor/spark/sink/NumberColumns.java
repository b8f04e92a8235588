package io.sparktensor.spark.sink;

import io.sparktensor.kernels.DType;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;

/** The SQL types whose values are an array's elements as they are. */
final class NumberColumns {
  private static final Map<DataType, DType> DTYPES =
      Map.of(
          DataTypes.BooleanType, DType.BOOL,
          DataTypes.ByteType, DType.INT8,
          DataTypes.ShortType, DType.INT16,
          DataTypes.IntegerType, DType.INT32,
          DataTypes.LongType, DType.INT64,
          DataTypes.FloatType, DType.FLOAT32,
          DataTypes.DoubleType, DType.FLOAT64);

  private NumberColumns() {}

  static boolean holds(DataType type) {
    return DTYPES.containsKey(type);
  }

  static DType dtype(DataType type) {
    return Objects.requireNonNull(DTYPES.get(type));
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
