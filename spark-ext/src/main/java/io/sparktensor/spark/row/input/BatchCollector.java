package io.sparktensor.spark.row.input;

import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.runtime.Metrics;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Collects all the inputs of some formulas, batch after batch. */
public final class BatchCollector implements AutoCloseable {
  private final List<ColumnCollector> feeders = new ArrayList<>();

  /** The operands' expressions must be bound. A batch is expected to hold {@code batchBytes}. */
  public BatchCollector(
      List<SqlArgument> operands, HostMemory memory, long batchBytes, Metrics metrics) {
    int tensors =
        (int)
            operands.stream().filter(operand -> operand.form() == SqlArgument.Form.TENSOR).count();
    for (SqlArgument operand : operands) {
      feeders.add(
          switch (operand.form()) {
            case TENSOR -> new TensorCollector(operand, memory, batchBytes, tensors, metrics);
            case NUMBER, INT64, SETTING -> new ObjectCollector(operand);
          });
    }
  }

  /** Adds a row, and returns about how many bytes that took. */
  public long append(InputRow row) {
    long bytes = 0;
    for (int index = 0; index < feeders.size(); index++) {
      bytes += feeders.get(index).append(row);
    }
    return bytes;
  }

  /** Hands over the rows added since the last call. The caller closes the feeds. */
  public List<BatchColumn> finish() {
    return finish(ColumnCollector::finish);
  }

  /**
   * Returns the bytes of tensors that {@link #finishSharing} would share with some rows of a batch,
   * or -1 if some tensor operand would still need a copy.
   */
  public long sharableBytes(ColumnarBatch batch, int[] rows, int count) {
    long bytes = 0;
    for (ColumnCollector feeder : feeders) {
      if (feeder instanceof TensorCollector tensorFeeder) {
        TensorColumn tensors = tensorFeeder.within(batch);
        if (tensors == null) {
          return -1;
        }
        for (int index = 0; index < count; index++) {
          bytes += tensors.bytes(rows[index]);
        }
      }
    }
    return bytes;
  }

  /** Adds a row of a sharable batch, all but its tensors. */
  public void appendUnshared(InputRow row) {
    for (int index = 0; index < feeders.size(); index++) {
      if (!(feeders.get(index) instanceof TensorCollector)) {
        feeders.get(index).append(row);
      }
    }
  }

  /** As {@link #finish}, with a view of each of the batch's own tensor columns. */
  public List<BatchColumn> finishSharing(ColumnarBatch batch, UnaryOperator<TensorColumn> view) {
    return finish(
        feeder ->
            feeder instanceof TensorCollector tensors
                ? view.apply(Objects.requireNonNull(tensors.within(batch)))
                : feeder.finish());
  }

  private List<BatchColumn> finish(Function<ColumnCollector, BatchColumn> finisher) {
    try (Scope scope = new Scope()) {
      List<BatchColumn> feeds = new ArrayList<>(feeders.size());
      for (ColumnCollector feeder : feeders) {
        feeds.add(scope.own(finisher.apply(feeder)));
      }
      scope.release();
      return feeds;
    }
  }

  /** Releases rows that were never handed over. */
  @Override
  public void close() {
    feeders.forEach(ColumnCollector::close);
  }
}
