package io.sparktensor.spark.row.output;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.util.Arrays;
import java.util.List;

/** Writes the entries along a tensor's first axis as an array of tensors. */
final class UnstackedWriter implements ResultWriter {
  private final StructWriter entries = new StructWriter();

  @Override
  public void write(List<TensorColumn> parts, int row, OutputRow output, int field) {
    TensorColumn column = parts.get(0);
    TensorType whole = column.type(row);
    int[] lengths = whole.shape().toInts();
    int count = lengths[0];
    if (count == 0) {
      long offset = output.reserve(field, UnsafeLayout.arrayBytes(0, Long.BYTES));
      UnsafeLayout.startArray(output.buffer(), offset, 0);
      return;
    }
    TensorType type =
        new TensorType(whole.dtype(), Shape.of(Arrays.copyOfRange(lengths, 1, lengths.length)));
    long bytes = entries.size(type);
    long offset = output.reserve(field, UnsafeLayout.arrayBytes(count, Long.BYTES) + count * bytes);
    long first = UnsafeLayout.startEvenArray(output.buffer(), offset, count, bytes);
    for (long index = 0; index < count; index++) {
      entries.put(
          type, column.address(row) + index * type.bytes(), output.buffer(), first + index * bytes);
    }
  }
}
