package io.sparktensor.spark.row.input;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import org.jspecify.annotations.Nullable;

/** Reads a binary value as a uint8 vector. */
final class BinaryReader implements TensorReader {
  private final ByteRange data = new ByteRange();
  private TensorType type = new TensorType(DType.UINT8, Shape.of(0));

  @Override
  public TensorType read(ValueCursor cell) {
    cell.binary(data);
    if (data.length() != type.bytes()) {
      type = new TensorType(DType.UINT8, Shape.of(data.length()));
    }
    return type;
  }

  @Override
  public void copyTo(@Nullable Object base, long offset) {
    data.copyTo(base, offset);
  }
}
