package io.sparktensor.spark.row.input;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.jspecify.annotations.Nullable;

/** Reads one decimal as an integer tensor of rank 0. */
final class DecimalReader implements TensorReader {
  private final DecimalType sqlType;
  private final TensorType type;
  private Decimal value = Decimal.apply(0);

  DecimalReader(DecimalType sqlType, DType dtype) {
    this.sqlType = sqlType;
    this.type = new TensorType(dtype, Shape.SCALAR);
  }

  @Override
  public TensorType read(ValueCursor cell) {
    value = cell.decimal(sqlType);
    return type;
  }

  @Override
  public void copyTo(@Nullable Object base, long offset) {
    Decimals.put(value, sqlType, type.dtype(), base, offset);
  }
}
