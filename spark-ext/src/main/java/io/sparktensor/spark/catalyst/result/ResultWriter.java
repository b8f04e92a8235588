package io.sparktensor.spark.catalyst.result;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.ir.TensorText;
import io.sparktensor.spark.catalyst.feed.SqlNumbers;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** Writes a computed tensor into a field of a row. A writer serves one thread. */
public interface ResultWriter {
  /** Writes a row of {@code column} that is not NULL. */
  void write(TensorColumn column, int row, OutputRow output, int field);

  /**
   * Writes a row's last field and returns the row. To spare a copy, the row may be built in the
   * column's own memory, over its earlier rows, so the caller must have no more use for those.
   */
  default UnsafeRow finish(TensorColumn column, int row, OutputRow output, int field) {
    write(column, row, output, field);
    return output.row();
  }

  /** Returns a writer for a function's results, whose errors name the function. */
  static ResultWriter of(Declaration function, DataType type) {
    ResultWriter writer =
        switch (function.result()) {
          case TENSOR -> new StructWriter();
          case ARRAY -> new ArrayWriter(SqlNumbers.dtype(SqlNumbers.element(type)));
          case BYTES -> ResultWriter::writeBytes;
          case ITEM -> itemWriter(SqlNumbers.dtype(type));
          case STRING -> ResultWriter::writeText;
          default -> throw new IllegalArgumentException("no writer for " + function.result());
        };
    return new NamedWriter(function.name(), writer);
  }

  /** Returns a writer of tensor structs. */
  static ResultWriter ofTensors() {
    return new StructWriter();
  }

  private static void writeBytes(TensorColumn column, int row, OutputRow output, int field) {
    long offset = output.reserve(field, column.bytes(row));
    Platform.copyMemory(null, column.address(row), output.buffer(), offset, column.bytes(row));
  }

  private static ResultWriter itemWriter(DType item) {
    long mask = -1L >>> (Long.SIZE - Byte.SIZE * item.bytes());
    return (column, row, output, field) -> {
      DType dtype = column.type(row).dtype();
      if (dtype == item) {
        writeItem(column, row, output, field);
      } else {
        output.set(field, Narrowing.read(dtype, column.address(row), item) & mask);
      }
    };
  }

  private static void writeItem(TensorColumn column, int row, OutputRow output, int field) {
    long address = column.address(row);
    // A value narrower than its word leaves the rest zero.
    long word =
        switch (column.type(row).dtype()) {
          case BOOL -> Platform.getByte(null, address) == 0 ? 0 : 1;
          case INT8 -> Byte.toUnsignedLong(Platform.getByte(null, address));
          case INT16 -> Short.toUnsignedLong(Platform.getShort(null, address));
          case INT32, FLOAT32 -> Integer.toUnsignedLong(Platform.getInt(null, address));
          case INT64, FLOAT64 -> Platform.getLong(null, address);
          default -> throw new IllegalStateException("SQL has no " + column.type(row).dtype());
        };
    output.set(field, word);
  }

  private static void writeText(TensorColumn column, int row, OutputRow output, int field) {
    ByteBuffer data = column.data().nioBuffer(column.offset(row), column.bytes(row));
    String text = TensorText.of(column.type(row), data.order(ByteOrder.LITTLE_ENDIAN));
    UTF8String bytes = UTF8String.fromString(text);
    long offset = output.reserve(field, bytes.numBytes());
    bytes.writeToMemory(output.buffer(), offset);
  }
}
