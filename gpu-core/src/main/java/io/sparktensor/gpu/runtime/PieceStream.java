package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import java.util.ArrayDeque;
import java.util.BitSet;
import java.util.Deque;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Streams values through one {@link StepRunner}, in pieces cut by bytes. On a GPU the next piece
 * uploads and computes while the caller reads this one. An error, whether a row's or the source's,
 * is thrown only when the caller reaches it. If the device fails, the pieces that the caller has
 * not seen are cut and computed again.
 */
final class PieceStream implements ValueStream {
  private static final int PIECES_IN_FLIGHT = 2;

  /** Work on the leading rows of {@code values}, which are what was left of an input. */
  private record InFlight(BatchValues values, StepRunner.Started work) implements AutoCloseable {
    @Override
    public void close() {
      try (values) {
        work.close();
      }
    }
  }

  private final StepRunner runner;
  private final BitSet needed;
  private final Supplier<@Nullable BatchValues> source;
  private final Deque<InFlight> started = new ArrayDeque<>();

  /** The rows that no piece has taken. */
  private final Deque<BatchValues> waiting = new ArrayDeque<>();

  private boolean ended;
  private @Nullable RuntimeException sourceFailure;
  private @Nullable TensorException refusal;

  /** Takes what {@code source} gives, until it gives null. Only {@code needed} values go on. */
  PieceStream(StepRunner runner, BitSet needed, Supplier<@Nullable BatchValues> source) {
    this.runner = runner;
    this.needed = needed;
    this.source = source;
  }

  @Override
  public @Nullable BatchValues get() {
    while (refusal == null) {
      try {
        if (started.isEmpty() && !startOrRefuse()) {
          break;
        }
        startAhead();
        StepRunner.RefusedRow refused = runner.await(started.element().work());
        if (started.element().work().isOutdated()) {
          rewind();
          continue;
        }
        refusal = refused == null ? null : refused.error();
        if (refused == null || refused.row() > 0) {
          return handOver(refused == null ? started.element().work().rows() : refused.row());
        }
      } catch (DeviceException e) {
        rewind();
        runner.recover(e);
      }
    }
    RuntimeException failure = refusal != null ? refusal : sourceFailure;
    if (failure != null) {
      throw failure;
    }
    return null;
  }

  private BatchValues handOver(int rows) {
    try (InFlight piece = started.remove()) {
      BatchValues values = piece.values().slice(0, rows, needed::get);
      piece.work().addResults(values, needed);
      return values;
    }
  }

  @Override
  public boolean refused(TensorException error) {
    return error.equals(refusal);
  }

  /** Returns false if there are no more rows, or if the next is refused. */
  private boolean startOrRefuse() {
    try {
      return startNext();
    } catch (TensorException e) {
      refusal = e;
      return false;
    }
  }

  private void startAhead() {
    try {
      if (runner.canWorkAhead() && started.size() < PIECES_IN_FLIGHT) {
        startNext();
      }
    } catch (TensorException | DeviceException e) {
      // Its rows still wait, so it is tried again when the caller reaches them.
    }
  }

  /** Returns false if there are no more rows. */
  private boolean startNext() {
    if (waiting.isEmpty() && !ended) {
      read();
    }
    BatchValues values = waiting.peek();
    if (values == null) {
      return false;
    }
    StepRunner.Started work = runner.start(values);
    started.add(new InFlight(waiting.remove(), work));
    if (work.rows() < values.rows()) {
      waiting.push(values.slice(work.rows(), values.rows() - work.rows(), any -> true));
    }
    return true;
  }

  private void read() {
    try {
      BatchValues values = source.get();
      ended = values == null;
      if (values != null) {
        waiting.add(values);
      }
    } catch (RuntimeException e) {
      sourceFailure = e;
      ended = true;
    }
  }

  /** Drops the pieces that were started, and makes their rows wait again. */
  private void rewind() {
    while (!started.isEmpty()) {
      try (InFlight piece = started.removeLast()) {
        waiting.push(piece.values().slice(0, piece.work().rows(), any -> true));
      }
    }
  }

  @Override
  public void close() {
    ended = true;
    try (Scope scope = new Scope()) {
      waiting.forEach(scope::own);
      started.forEach(scope::own);
      waiting.clear();
      started.clear();
    }
  }
}
