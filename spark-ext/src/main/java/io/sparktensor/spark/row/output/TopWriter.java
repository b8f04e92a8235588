package io.sparktensor.spark.row.output;

import io.sparktensor.gpu.batch.TensorColumn;
import java.util.List;

/** Writes two parts as a struct of two tensors. */
final class TopWriter implements ResultWriter {
  private final StructWriter values = new StructWriter();
  private final StructWriter indices = new StructWriter();

  @Override
  public void write(List<TensorColumn> parts, int row, OutputRow output, int field) {
    TensorColumn first = parts.get(0);
    TensorColumn second = parts.get(1);
    long firstBytes = values.size(first.type(row));
    long secondBytes = indices.size(second.type(row));
    long offset = output.reserve(field, UnsafeLayout.PAIR_BYTES + firstBytes + secondBytes);
    byte[] buffer = output.buffer();
    long start = UnsafeLayout.startPair(buffer, offset, firstBytes, secondBytes);
    values.put(first.type(row), first.address(row), buffer, start);
    indices.put(second.type(row), second.address(row), buffer, start + firstBytes);
  }
}
