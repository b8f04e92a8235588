package io.sparktensor.spark.row.output;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.TensorText;
import java.util.List;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;

/** Writes a tensor as one plain SQL value: binary, a number or text. */
final class ValueWriters {
  private ValueWriters() {}

  static void writeBytes(List<TensorColumn> parts, int row, OutputRow output, int field) {
    TensorColumn column = parts.get(0);
    long offset = output.reserve(field, column.bytes(row));
    Platform.copyMemory(null, column.address(row), output.buffer(), offset, column.bytes(row));
  }

  static ResultWriter ofItems(DType item) {
    long mask = -1L >>> (Long.SIZE - Byte.SIZE * item.bytes());
    return (parts, row, output, field) -> {
      long value = Narrowing.read(parts.get(0).type(row).dtype(), parts.get(0).address(row), item);
      // A value narrower than its word leaves the rest zero.
      output.set(field, item == DType.BOOL ? Math.min(value & mask, 1) : value & mask);
    };
  }

  static void writeText(List<TensorColumn> parts, int row, OutputRow output, int field) {
    TensorColumn column = parts.get(0);
    String text = TensorText.of(column.type(row), column.elements(row));
    UTF8String bytes = UTF8String.fromString(text);
    long offset = output.reserve(field, bytes.numBytes());
    bytes.writeToMemory(output.buffer(), offset);
  }
}
