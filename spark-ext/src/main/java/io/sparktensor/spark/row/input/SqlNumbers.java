package io.sparktensor.spark.row.input;

import io.sparktensor.kernels.DType;
import java.util.Map;
import java.util.Objects;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.ByteType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.IntegerType;
import org.apache.spark.sql.types.LongType;
import org.apache.spark.sql.types.ShortType;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** SQL's numbers and booleans as formulas see them. */
public final class SqlNumbers {
  private static final Map<DataType, DType> DTYPES =
      Map.of(
          DataTypes.BooleanType, DType.BOOL,
          DataTypes.ByteType, DType.INT8,
          DataTypes.ShortType, DType.INT16,
          DataTypes.IntegerType, DType.INT32,
          DataTypes.LongType, DType.INT64,
          DataTypes.FloatType, DType.FLOAT32,
          DataTypes.DoubleType, DType.FLOAT64);

  private SqlNumbers() {}

  /** Tells whether this is a numeric type or boolean. */
  public static boolean isNumber(DataType type) {
    return type instanceof DecimalType || DTYPES.containsKey(type);
  }

  /** Tells whether values of this type are a tensor's elements as they are. */
  public static boolean isElement(DataType type) {
    return DTYPES.containsKey(type);
  }

  public static boolean isInteger(DataType type) {
    return isNumber(type) && dtype(type).isSignedInteger();
  }

  /** Returns the SQL type that stores its values as {@code dtype} does. */
  public static DataType sqlType(DType dtype) {
    return DTYPES.keySet().stream().filter(type -> dtype(type) == dtype).findAny().orElseThrow();
  }

  /** Returns what nested arrays hold, or any other type itself. */
  public static DataType element(DataType type) {
    return type instanceof ArrayType array ? element(array.elementType()) : type;
  }

  public static DType dtype(DataType type) {
    return type instanceof DecimalType ? DType.FLOAT64 : Objects.requireNonNull(DTYPES.get(type));
  }

  /**
   * Stores the low bytes of {@code bits} as an element, in memory as {@link Platform} addresses it.
   */
  public static void put(DType dtype, long bits, @Nullable Object base, long offset) {
    switch (dtype.bytes()) {
      case 1 -> Platform.putByte(base, offset, (byte) bits);
      case 2 -> Platform.putShort(base, offset, (short) bits);
      case 4 -> Platform.putInt(base, offset, (int) bits);
      default -> Platform.putLong(base, offset, bits);
    }
  }

  /** Returns an integer, 0 or 1 for a boolean, or a double's raw bits. */
  public static long bits(SpecializedGetters values, int index, DataType type) {
    if (type instanceof LongType) {
      return values.getLong(index);
    } else if (type instanceof IntegerType) {
      return values.getInt(index);
    } else if (type instanceof DoubleType) {
      return Double.doubleToRawLongBits(values.getDouble(index));
    } else if (type instanceof FloatType) {
      return Double.doubleToRawLongBits(values.getFloat(index));
    } else if (type instanceof DecimalType decimal) {
      Decimal value = values.getDecimal(index, decimal.precision(), decimal.scale());
      return Double.doubleToRawLongBits(Decimals.toDouble(value, decimal));
    } else if (type instanceof ShortType) {
      return values.getShort(index);
    } else if (type instanceof ByteType) {
      return values.getByte(index);
    }
    return values.getBoolean(index) ? 1 : 0;
  }
}
