package io.sparktensor.spark.row.output;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** Writes a tensor struct, byte for byte as Spark would, with one copy of the data. */
final class StructWriter implements ResultWriter {
  /** The word of NULL bits, and a word for each of dtype, shape and data. */
  private static final int FIXED_BYTES = 4 * Long.BYTES;

  /** Holds the fixed words, the longest name, and the shape of the highest rank. */
  private final ByteBuffer header = ByteBuffer.allocate(128).order(ByteOrder.nativeOrder());

  private int headerBytes;
  private @Nullable TensorType headerType;

  @Override
  public void write(List<TensorColumn> parts, int row, OutputRow output, int field) {
    TensorColumn column = parts.get(0);
    long offset = output.reserve(field, size(column.type(row)));
    put(column.type(row), column.address(row), output.buffer(), offset);
  }

  /** Returns the bytes of a whole struct, padding included. */
  long size(TensorType type) {
    describe(type);
    return headerBytes + OutputRow.padded(type.bytes());
  }

  /** Writes a struct of the elements at {@code address}. */
  void put(TensorType type, long address, byte[] buffer, long offset) {
    Platform.copyMemory(null, address, buffer, start(type, buffer, offset), type.bytes());
  }

  /** Writes all of a struct but its elements, and returns where they go. */
  @SuppressWarnings("ByteBufferBackingArray") // allocated above, so its offset is 0
  long start(TensorType type, byte[] buffer, long offset) {
    Platform.putLong(buffer, offset + size(type) - Long.BYTES, 0);
    Platform.copyMemory(header.array(), Platform.BYTE_ARRAY_OFFSET, buffer, offset, headerBytes);
    return offset + headerBytes;
  }

  /** Builds the whole row just before the tensor's elements. Returns null if it does not fit. */
  @SuppressWarnings("ByteBufferBackingArray") // allocated above, so its offset is 0
  @Nullable UnsafeRow finishInPlace(TensorColumn column, int row, OutputRow output, int field) {
    TensorType type = column.type(row);
    describe(type);
    long before = (long) output.size() + headerBytes;
    // Padding after the data would overwrite the next row.
    boolean inPlace =
        type.bytes() % Long.BYTES == 0 && before <= Math.min(column.offset(row), type.bytes());
    return inPlace
        ? output.endingAt(field, header.array(), headerBytes, column.address(row), type.bytes())
        : null;
  }

  private void describe(TensorType type) {
    if (type.equals(headerType)) {
      return;
    }
    byte[] name = type.dtype().toString().getBytes(StandardCharsets.UTF_8);
    int rank = type.shape().rank();
    int shapeStart = FIXED_BYTES + (int) OutputRow.padded(name.length);
    int lengthsStart = shapeStart + UnsafeArrayData.calculateHeaderPortionInBytes(rank);
    headerBytes = lengthsStart + (int) OutputRow.padded((long) rank * Integer.BYTES);
    headerType = type;
    for (int offset = 0; offset < headerBytes; offset += Long.BYTES) {
      header.putLong(offset, 0);
    }
    header.putLong(Long.BYTES, OutputRow.locator(FIXED_BYTES, name.length));
    header.putLong(2 * Long.BYTES, OutputRow.locator(shapeStart, headerBytes - shapeStart));
    header.putLong(3 * Long.BYTES, OutputRow.locator(headerBytes, type.bytes()));
    header.put(FIXED_BYTES, name).putLong(shapeStart, rank);
    for (int axis = 0; axis < rank; axis++) {
      header.putInt(lengthsStart + axis * Integer.BYTES, type.shape().length(axis));
    }
  }
}
