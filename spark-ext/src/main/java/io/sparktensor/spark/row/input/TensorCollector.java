package io.sparktensor.spark.row.input;

import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.image.ImageColumn;
import io.sparktensor.gpu.image.ImageColumnBuilder;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.runtime.Metric;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.row.TensorColumnVector;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.jspecify.annotations.Nullable;

/** Collects tensors with one copy, from where Spark holds them to the device's host memory. */
final class TensorCollector extends ColumnCollector {
  private final HostMemory memory;
  private final long batchBytes;
  private final long evenShare;
  private final TensorReader reader;
  private final ValueCursor cell = new ValueCursor();
  private final Metrics metrics;
  private ImageColumnBuilder rows;

  TensorCollector(
      SqlArgument operand,
      HostMemory memory,
      long batchBytes,
      int tensorOperands,
      Metrics metrics) {
    super(operand);
    this.metrics = metrics;
    this.memory = memory;
    this.batchBytes = batchBytes;
    this.evenShare = batchBytes / tensorOperands;
    this.reader = TensorReader.of(operand.expression().dataType(), operand.decimalsAs());
    this.rows = new ImageColumnBuilder(memory, evenShare);
  }

  @Override
  long append(InputRow input, InternalRow row, int ordinal) {
    ColumnVector vector = column < 0 ? null : input.vector(column);
    TensorColumnBuilder builder = rows.tensors();
    long before = builder.bytes();
    ImageColumn images = vector instanceof TensorColumnVector tensors ? tensors.images() : null;
    if (images != null) {
      rows.append(images, input.index());
      boolean isDecoded =
          !images.isNull(input.index()) && images.jpegs().get(input.index()) == null;
      metrics.add(Metric.IMAGES_ON_HOST, isDecoded ? 1 : 0);
      return builder.bytes() - before;
    }
    if (vector == null) {
      cell.pointTo(row, ordinal);
    } else {
      cell.pointTo(vector, input.index());
    }
    TensorType type = cell.isNull() ? null : reader.read(cell);
    if (type == null) {
      builder.appendNull();
      return 0;
    }
    // Binary cells are read as whatever dtype a function names.
    int alignment =
        reader instanceof BinaryReader || reader instanceof FileStructReader
            ? Long.BYTES
            : type.dtype().bytes();
    long address = builder.append(type, alignment);
    try {
      reader.copyTo(null, address);
    } catch (TensorException refusedElement) {
      builder.removeLast();
      throw refusedElement;
    }
    return builder.bytes() - before;
  }

  /** Returns the operand's tensors if the batch holds them as a formula needs them. */
  @Nullable TensorColumn within(ColumnarBatch batch) {
    return column >= 0
            && column < batch.numCols()
            && batch.column(column) instanceof TensorColumnVector tensors
            && tensors.images() == null
        ? tensors.column()
        : null;
  }

  @Override
  void appendNull() {
    rows.tensors().appendNull();
  }

  @Override
  BatchColumn finish() {
    // The next batch is likely to be shared out among the operands as this one was.
    long likely = rows.tensors().bytes() * 9L / 8;
    BatchColumn finished = rows.build();
    rows = new ImageColumnBuilder(memory, Math.min(Math.max(likely, evenShare), batchBytes));
    return finished;
  }

  @Override
  public void close() {
    rows.close();
  }
}
