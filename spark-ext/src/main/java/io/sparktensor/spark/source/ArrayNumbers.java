package io.sparktensor.spark.source;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elements;
import java.nio.ByteBuffer;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.vectorized.ColumnVector;

/** An array of rank 1 as a column of SQL's numbers. Dtypes that SQL lacks widen, as Arrow's do. */
final class ArrayNumbers {
  private static final int UINT64_DIGITS = 20;

  private ArrayNumbers() {}

  static DataType type(DType dtype) {
    return switch (dtype) {
      case BOOL -> DataTypes.BooleanType;
      case INT8 -> DataTypes.ByteType;
      case INT16, UINT8 -> DataTypes.ShortType;
      case INT32, UINT16 -> DataTypes.IntegerType;
      case INT64, UINT32 -> DataTypes.LongType;
      case UINT64 -> DataTypes.createDecimalType(UINT64_DIGITS, 0);
      case FLOAT16, BFLOAT16, FLOAT32 -> DataTypes.FloatType;
      case FLOAT64 -> DataTypes.DoubleType;
    };
  }

  /** {@code elements} are little-endian. */
  static ColumnVector vector(DType dtype, ByteBuffer elements, int rows) {
    OnHeapColumnVector vector = new OnHeapColumnVector(rows, type(dtype));
    for (int row = 0; row < rows; row++) {
      long bits = Elements.bits(dtype, elements, row);
      switch (dtype) {
        case BOOL -> vector.putBoolean(row, bits != 0);
        case INT8 -> vector.putByte(row, (byte) bits);
        case INT16, UINT8 -> vector.putShort(row, (short) bits);
        case INT32, UINT16 -> vector.putInt(row, (int) bits);
        case INT64, UINT32 -> vector.putLong(row, bits);
        case UINT64 ->
            vector.putDecimal(row, Decimal.apply(Long.toUnsignedString(bits)), UINT64_DIGITS);
        case FLOAT16, BFLOAT16, FLOAT32 ->
            vector.putFloat(row, (float) Elements.toDouble(dtype, bits));
        case FLOAT64 -> vector.putDouble(row, Double.longBitsToDouble(bits));
      }
    }
    return vector;
  }
}
