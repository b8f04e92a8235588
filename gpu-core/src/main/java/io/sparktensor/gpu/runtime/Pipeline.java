package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.plan.Formula;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Streams one task's batches through a device, in pieces cut by bytes. On a GPU the next piece
 * uploads and computes while the caller reads this one. An error, whether a row's or the source's,
 * is thrown only when the caller reaches it. If the device fails, the pieces that the caller has
 * not seen are cut and computed again. Not thread-safe.
 */
public final class Pipeline<B extends Batch> implements AutoCloseable {
  /** The results of rows {@code from} to {@code from + rows} of a batch, counted from 0. */
  public record Piece<B>(B batch, int from, int rows, List<TensorColumn> outputs) {}

  private static final int PIECES_IN_FLIGHT = 2;

  /** A piece that was started. The last piece of a batch owns the batch. */
  private record Started<B extends Batch>(B batch, int from, Work work) implements AutoCloseable {
    boolean endsBatch() {
      return from + work.rows() == batch.rows();
    }

    @Override
    public void close() {
      try (Scope scope = new Scope()) {
        if (endsBatch()) {
          scope.own(batch);
        }
        scope.own(work);
      }
    }
  }

  private final Evaluator evaluator;
  private final Supplier<@Nullable B> source;
  private final Deque<Started<B>> started = new ArrayDeque<>();

  /** The batches with rows that no piece has taken: in the first, those from {@link #nextRow}. */
  private final Deque<B> waiting = new ArrayDeque<>();

  private @Nullable Started<B> lent;
  private Work.@Nullable Refusal refusal;
  private int nextRow;
  private boolean ended;
  private @Nullable RuntimeException sourceFailure;

  /** Takes each batch that {@code source} gives, until it gives null. */
  public Pipeline(
      Context context,
      List<Formula> outputs,
      Options options,
      Metrics metrics,
      Supplier<@Nullable B> source) {
    this.evaluator = new Evaluator(context, outputs, options, metrics);
    this.source = source;
  }

  /** Returns the next piece, which the caller borrows until the next call, or null at the end. */
  public @Nullable Piece<B> next() {
    if (refusal != null) {
      throw refusal.error();
    }
    if (lent != null) {
      Started<B> used = lent;
      lent = null;
      used.close();
    }
    Started<B> piece = finishNext();
    if (piece == null) {
      if (sourceFailure != null) {
        throw sourceFailure;
      }
      return null;
    }
    lent = piece;
    if (refusal != null && refusal.row() == 0) {
      throw refusal.error();
    }
    int rows = refusal == null ? piece.work().rows() : refusal.row();
    return new Piece<>(piece.batch(), piece.from(), rows, piece.work().outputs());
  }

  private @Nullable Started<B> finishNext() {
    while (true) {
      try {
        if (started.isEmpty() && !startNext()) {
          return null;
        }
        startAhead();
        refusal = evaluator.await(started.element().work());
        return started.remove();
      } catch (DeviceException e) {
        rewind();
        evaluator.recover(e);
      }
    }
  }

  private void startAhead() {
    try {
      if (evaluator.canWorkAhead() && started.size() < PIECES_IN_FLIGHT) {
        startNext();
      }
    } catch (TensorException | DeviceException e) {
      // Its rows still wait, so it is tried again when the caller reaches them.
    }
  }

  /** Returns false if there are no more rows. */
  private boolean startNext() {
    while (waiting.isEmpty() && !ended) {
      read();
    }
    B batch = waiting.peek();
    if (batch == null) {
      return false;
    }
    Started<B> piece = new Started<>(batch, nextRow, evaluator.start(batch, nextRow));
    started.add(piece);
    nextRow += piece.work().rows();
    if (piece.endsBatch()) {
      waiting.remove();
      nextRow = 0;
    }
    return true;
  }

  private void read() {
    try {
      B batch = source.get();
      if (batch == null) {
        ended = true;
      } else if (batch.rows() == 0) {
        batch.close();
      } else {
        waiting.add(batch);
      }
    } catch (RuntimeException e) {
      sourceFailure = e;
      ended = true;
    }
  }

  /** Drops the pieces that were started, and makes their rows wait again. */
  private void rewind() {
    while (!started.isEmpty()) {
      Started<B> piece = started.removeLast();
      if (piece.endsBatch()) {
        waiting.push(piece.batch());
      }
      nextRow = piece.from();
      piece.work().close();
    }
  }

  /** Waits for what is in flight, and releases everything. */
  @Override
  public void close() {
    ended = true;
    // A scope closes newest first, and a batch must outlive each of its pieces.
    try (Scope scope = new Scope()) {
      waiting.forEach(scope::own);
      started.descendingIterator().forEachRemaining(scope::own);
      if (lent != null) {
        scope.own(lent);
      }
      lent = null;
      waiting.clear();
      started.clear();
    }
  }
}
