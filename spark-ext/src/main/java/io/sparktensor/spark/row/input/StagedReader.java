package io.sparktensor.spark.row.input;

import io.sparktensor.kernels.ir.TensorType;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/**
 * Converts a tensor's elements as it reads it, so that a refused one leaves no half-written row.
 */
final class StagedReader implements TensorReader {
  private final TensorReader reader;
  private byte[] data = new byte[0];

  StagedReader(TensorReader reader) {
    this.reader = reader;
  }

  @Override
  public @Nullable TensorType read(ValueCursor cell) {
    TensorType type = reader.read(cell);
    if (type != null) {
      data = data.length == type.bytes() ? data : new byte[type.bytes()];
      reader.copyTo(data, Platform.BYTE_ARRAY_OFFSET);
    }
    return type;
  }

  @Override
  public void copyTo(@Nullable Object base, long offset) {
    Platform.copyMemory(data, Platform.BYTE_ARRAY_OFFSET, base, offset, data.length);
  }
}
