package io.sparktensor.spark.catalyst.feed;

import io.sparktensor.gpu.batch.Feed;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Collects all the inputs of some formulas, batch after batch. */
public final class Feeders implements AutoCloseable {
  private final List<Feeder> feeders = new ArrayList<>();

  /** The operands' expressions must be bound. A batch is expected to hold {@code batchBytes}. */
  public Feeders(List<Operand> operands, HostMemory memory, long batchBytes) {
    int tensors =
        (int) operands.stream().filter(operand -> operand.form() == Operand.Form.TENSOR).count();
    for (Operand operand : operands) {
      feeders.add(
          switch (operand.form()) {
            case TENSOR -> new TensorFeeder(operand, memory, batchBytes, tensors);
            case NUMBER, INT64 -> new NumberFeeder(operand);
            case SETTING -> new SettingFeeder(operand);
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
  public List<Feed> finish() {
    return finish(Feeder::finish);
  }

  /**
   * Returns the bytes of tensors that {@link #finishSharing} would share with a batch, or -1 if
   * some tensor operand would still need a copy.
   */
  public long sharableBytes(ColumnarBatch batch) {
    long bytes = 0;
    for (Feeder feeder : feeders) {
      if (feeder instanceof TensorFeeder tensorFeeder) {
        TensorColumn tensors = tensorFeeder.within(batch);
        if (tensors == null) {
          return -1;
        }
        int last = batch.numRows() - 1;
        bytes += (long) tensors.offset(last) + tensors.bytes(last) - tensors.offset(0);
      }
    }
    return bytes;
  }

  /** Adds a row of a sharable batch, all but its tensors. */
  public void appendUnshared(InputRow row) {
    for (int index = 0; index < feeders.size(); index++) {
      if (!(feeders.get(index) instanceof TensorFeeder)) {
        feeders.get(index).append(row);
      }
    }
  }

  /** As {@link #finish}, with the batch's own tensor columns, which the feeds outlive. */
  public List<Feed> finishSharing(ColumnarBatch batch) {
    return finish(
        feeder ->
            feeder instanceof TensorFeeder tensors
                ? Objects.requireNonNull(tensors.within(batch)).retain()
                : feeder.finish());
  }

  private List<Feed> finish(Function<Feeder, Feed> finisher) {
    try (Scope scope = new Scope()) {
      List<Feed> feeds = new ArrayList<>(feeders.size());
      for (Feeder feeder : feeders) {
        feeds.add(scope.own(finisher.apply(feeder)));
      }
      scope.release();
      return feeds;
    }
  }

  /** Releases rows that were never handed over. */
  @Override
  public void close() {
    feeders.forEach(Feeder::close);
  }
}
