package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.plan.Formula;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Streams one task's batches through a device, in pieces cut by bytes. On a GPU the next piece
 * uploads and computes while the caller reads this one. An error, whether a row's or the source's,
 * is thrown only when the caller reaches it. Not thread-safe.
 */
public final class Pipeline<B extends Batch> implements AutoCloseable {
  /** The results of rows {@code from} to {@code from + rows} of a batch, counted from 0. */
  public record Piece<B>(B batch, int from, int rows, List<TensorColumn> outputs) {}

  private static final int PIECES_IN_FLIGHT = 2;

  /** A piece that was started. The last piece of a batch owns the batch. */
  private final class Started implements AutoCloseable {
    private final B batch;
    private final int from;
    private final Work work;

    Started(B batch, int from, Work work) {
      this.batch = batch;
      this.from = from;
      this.work = work;
    }

    @Override
    public void close() {
      try (Scope scope = new Scope()) {
        if (from + work.rows() == batch.rows()) {
          scope.own(batch);
        }
        scope.own(work);
      }
    }
  }

  private final Evaluator evaluator;
  private final Metrics metrics;
  private final Supplier<@Nullable B> source;

  private final Deque<Started> started = new ArrayDeque<>();
  private @Nullable Started lent;
  private @Nullable B unfinished;
  private Work.@Nullable Refusal refusal;
  private int nextRow;
  private boolean ended;
  private @Nullable RuntimeException failure;

  /** Takes each batch that {@code source} gives, until it gives null. */
  public Pipeline(
      Context context,
      List<Formula> outputs,
      Options options,
      Metrics metrics,
      Supplier<@Nullable B> source) {
    this.evaluator = new Evaluator(context, outputs, options, metrics);
    this.metrics = metrics;
    this.source = source;
  }

  /** Returns the next piece, which the caller borrows until the next call, or null at the end. */
  public @Nullable Piece<B> next() {
    if (refusal != null) {
      throw refusal.error();
    }
    if (lent != null) {
      Started used = lent;
      lent = null;
      used.close();
    }
    while (!ended && started.size() < (evaluator.worksApart() ? PIECES_IN_FLIGHT : 1)) {
      try {
        startNext();
      } catch (RuntimeException e) {
        failure = e;
        ended = true;
      }
    }
    Started piece = started.poll();
    if (piece == null) {
      if (failure != null) {
        throw failure;
      }
      return null;
    }
    lent = piece;
    refusal = piece.work.await(metrics);
    if (refusal != null && refusal.row() == 0) {
      throw refusal.error();
    }
    int rows = refusal == null ? piece.work.rows() : refusal.row();
    return new Piece<>(piece.batch, piece.from, rows, piece.work.outputs());
  }

  private void startNext() {
    B batch = unfinished != null ? unfinished : source.get();
    if (batch == null) {
      ended = true;
      return;
    }
    if (batch.rows() == 0) {
      batch.close();
      return;
    }
    unfinished = batch;
    Work work = evaluator.start(batch, nextRow);
    started.add(new Started(batch, nextRow, work));
    nextRow += work.rows();
    if (nextRow == batch.rows()) {
      unfinished = null;
      nextRow = 0;
    }
  }

  /** Waits for what is in flight, and releases everything. */
  @Override
  public void close() {
    ended = true;
    // A scope closes newest first, and a batch must outlive each of its pieces.
    try (Scope scope = new Scope()) {
      if (unfinished != null) {
        scope.own(unfinished);
      }
      started.descendingIterator().forEachRemaining(scope::own);
      if (lent != null) {
        scope.own(lent);
      }
      unfinished = null;
      lent = null;
      started.clear();
    }
  }
}
