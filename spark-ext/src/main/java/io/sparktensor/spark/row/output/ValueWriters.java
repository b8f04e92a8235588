package io.sparktensor.spark.row.output;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.TensorText;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** Writes a tensor as one plain SQL value: binary, a number or text. */
final class ValueWriters {
  private ValueWriters() {}

  static void writeBytes(TensorColumn column, int row, OutputRow output, int field) {
    long offset = output.reserve(field, column.bytes(row));
    Platform.copyMemory(null, column.address(row), output.buffer(), offset, column.bytes(row));
  }

  static ResultWriter ofItems(DType item) {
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

  static void writeText(TensorColumn column, int row, OutputRow output, int field) {
    String text = TensorText.of(column.type(row), column.elements(row));
    UTF8String bytes = UTF8String.fromString(text);
    long offset = output.reserve(field, bytes.numBytes());
    bytes.writeToMemory(output.buffer(), offset);
  }
}
