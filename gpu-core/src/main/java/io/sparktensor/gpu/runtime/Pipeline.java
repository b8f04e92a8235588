package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.step.StepList;
import io.sparktensor.kernels.TensorException;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Streams one task's batches through a list of steps. Each step cuts its own pieces, and frees a
 * value when it is the last to read it. Not thread-safe.
 */
public final class Pipeline<B extends Batch> implements AutoCloseable {
  /** The results of rows {@code from} to {@code from + rows} of a batch, counted from 0. */
  public record Piece<B>(B batch, int from, int rows, List<TensorColumn> outputs) {}

  /** A row of a batch, counted from 0. */
  public record BatchRow<B>(B batch, int row) {}

  private final StepList steps;
  private final Supplier<@Nullable B> source;
  private final Supplier<@Nullable BatchValues> pieces;
  private final Scope streams = new Scope();
  private final List<ValueStream> stages = new ArrayList<>();
  private final Scope lent = new Scope();

  /** The batches that have been read. The caller has seen {@link #seen} rows of the first. */
  private final Deque<B> batches = new ArrayDeque<>();

  private int seen;

  /** Takes each batch that {@code source} gives, until it gives null. */
  public Pipeline(Evaluator evaluator, Supplier<@Nullable B> source) {
    this.steps = evaluator.steps;
    this.source = source;
    Supplier<@Nullable BatchValues> last = this::read;
    for (StepGroups.StepGroup group : evaluator.groups) {
      ValueStream stage = streams.own(group.open(last));
      stages.add(stage);
      last = stage;
    }
    this.pieces = last;
  }

  private @Nullable BatchValues read() {
    for (B batch = source.get(); batch != null; batch = source.get()) {
      if (batch.rows() > 0) {
        batches.add(batch);
        BatchValues values = new BatchValues(batch.rows(), steps.values());
        for (int input = 0; input < steps.inputs(); input++) {
          values.put(input, batch.columns().get(input).slice(0, batch.rows()));
        }
        return values;
      }
      batch.close();
    }
    return null;
  }

  /** Returns the next piece, which the caller borrows until the next call, or null at the end. */
  public @Nullable Piece<B> next() {
    lent.close();
    BatchValues values = pieces.get();
    if (values == null) {
      return null;
    }
    B batch = batches.element();
    int from = seen;
    seen += values.rows();
    if (seen == batch.rows()) {
      lent.own(batches.remove());
      seen = 0;
    }
    lent.own(values);
    return new Piece<>(
        batch,
        from,
        values.rows(),
        steps.results().stream().map(value -> (TensorColumn) values.get(value)).toList());
  }

  /**
   * Returns the row for which {@link #next} has just thrown {@code error}. Returns null if no one
   * row is at fault, as when a group's rows do not agree.
   */
  public @Nullable BatchRow<B> refusedRow(TensorException error) {
    return stages.stream().anyMatch(stage -> stage.refused(error))
        ? new BatchRow<>(batches.element(), seen)
        : null;
  }

  /** Waits for what is in flight, and releases everything. */
  @Override
  public void close() {
    try (Scope open = new Scope();
        lent;
        streams) {
      batches.forEach(open::own);
      batches.clear();
    }
  }
}
