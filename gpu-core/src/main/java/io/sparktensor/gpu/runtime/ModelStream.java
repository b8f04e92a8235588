package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.model.ModelRow;
import io.sparktensor.gpu.model.Prediction;
import io.sparktensor.gpu.model.Predictor;
import io.sparktensor.gpu.model.Sessions;
import io.sparktensor.gpu.step.ModelStep;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.Deque;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Streams values through a {@link ModelStep}. It sorts the rows of a few pieces into batches of
 * equal types, and runs those on another thread while this one prepares the next. An error is
 * thrown only when the caller reaches its row.
 */
final class ModelStream implements ValueStream {
  /** A batch that these pieces do not fill runs as it is. */
  private static final int MAX_PIECES = 4;

  /**
   * A piece's results are handed on together, and its task notices only then that it was killed.
   */
  private static final int MAX_PIECE_ROWS = 1024;

  private static final int PIECE_SHARE = 4;
  private static final int BATCHES_IN_FLIGHT = 2;

  private static final Executor THREADS =
      Executors.newCachedThreadPool(
          work -> {
            Thread thread = new Thread(work, "spark-tensor model");
            thread.setDaemon(true);
            return thread;
          });

  /** At most so many rows of equal types, and the piece of each. */
  private record ModelBatch(int most, List<ModelRow> rows, List<ModelPiece> pieces) {}

  private record Timed(List<Prediction> predictions, long nanos) {}

  private record RunningBatch(ModelBatch batch, CompletableFuture<Timed> outcome) {}

  private final ModelStep step;
  private final BitSet needed;
  private final Supplier<@Nullable BatchValues> source;
  private final Context context;
  private final Options options;
  private final Metrics metrics;
  private final Deque<ModelPiece> pieces = new ArrayDeque<>();
  private final Map<List<TensorType>, ModelBatch> filling = new LinkedHashMap<>();
  private final Deque<RunningBatch> running = new ArrayDeque<>();
  private Sessions.@Nullable SessionLoan session;

  /** What the last piece left of the source's values. */
  private @Nullable BatchValues rest;

  private @Nullable RuntimeException failure;
  private @Nullable TensorException refusal;
  private boolean ended;
  private volatile boolean closed;

  /** Takes what {@code source} gives, until it gives null. Only {@code needed} values go on. */
  ModelStream(
      ModelStep step,
      BitSet needed,
      Supplier<@Nullable BatchValues> source,
      Context context,
      Options options,
      Metrics metrics) {
    this.step = step;
    this.needed = needed;
    this.source = source;
    this.context = context;
    this.options = options;
    this.metrics = metrics;
  }

  @Override
  public @Nullable BatchValues get() {
    while (!closed && !(ended && pieces.isEmpty())) {
      ModelPiece first = pieces.peek();
      if (first != null && first.isFinished()) {
        BatchValues values = handOver();
        if (values != null) {
          return values;
        }
      } else if (running.size() >= BATCHES_IN_FLIGHT
          || (!running.isEmpty() && running.element().outcome().isDone())) {
        collect();
      } else if (!ended && pieces.size() < MAX_PIECES) {
        readPiece();
      } else {
        List.copyOf(filling.entrySet()).stream()
            .filter(batch -> batch.getValue().pieces().contains(first))
            .forEach(batch -> start(batch.getKey()));
        collect();
      }
    }
    if (failure != null) {
      throw failure;
    }
    return null;
  }

  @Override
  public boolean refused(TensorException error) {
    return error.equals(refusal);
  }

  private @Nullable BatchValues handOver() {
    try (ModelPiece piece = pieces.remove()) {
      ModelPiece.Outcome outcome = piece.outcome(needed, context.memory());
      if (outcome.refusal() != null) {
        refusal = outcome.refusal();
        failure = refusal;
        close();
      }
      return outcome.values();
    }
  }

  private void readPiece() {
    BatchValues values = rest;
    rest = null;
    try {
      values = values != null ? values : source.get();
    } catch (RuntimeException e) {
      failure = e;
    }
    if (values == null) {
      ended = true;
      return;
    }
    ModelPiece piece = new ModelPiece(step, values);
    pieces.add(piece);
    long room =
        Math.min(options.batchBytes(), TensorType.MAX_BYTES / PIECE_SHARE / 2) * PIECE_SHARE;
    while (piece.rows() < Math.min(values.rows(), MAX_PIECE_ROWS) && room > 0) {
      ModelRow row = piece.take();
      room -= row == null ? 0 : add(row, piece);
    }
    if (piece.rows() < values.rows()) {
      rest = values.slice(piece.rows(), values.rows() - piece.rows(), any -> true);
    }
  }

  /** Returns about how many bytes the row and its results take. */
  private long add(ModelRow row, ModelPiece piece) {
    long bytes = predictor().measureBytes(row, context.memory());
    List<TensorType> types = row.types();
    ModelBatch batch =
        filling.computeIfAbsent(
            types,
            any ->
                new ModelBatch(
                    predictor().batchRows(bytes, options.modelBatchRows()),
                    new ArrayList<>(),
                    new ArrayList<>()));
    batch.rows().add(row);
    batch.pieces().add(piece);
    if (batch.rows().size() >= batch.most()) {
      start(types);
    }
    return bytes;
  }

  private Predictor predictor() {
    if (session == null) {
      session = ModelPlacement.open(step, context);
    }
    return session.predictor();
  }

  /** A task's batches run one after another. */
  private void start(List<TensorType> types) {
    ModelBatch batch = Objects.requireNonNull(filling.remove(types));
    Predictor predictor = predictor();
    CompletableFuture<?> before =
        running.isEmpty() ? CompletableFuture.completedFuture(null) : running.getLast().outcome();
    running.add(
        new RunningBatch(
            batch,
            before.thenApplyAsync(
                any -> {
                  long start = System.nanoTime();
                  List<Prediction> predictions =
                      closed
                          ? List.of()
                          : predictor.predict(batch.rows(), batch.most(), context.memory());
                  return new Timed(predictions, System.nanoTime() - start);
                },
                THREADS)));
  }

  private void collect() {
    RunningBatch oldest = running.remove();
    Timed outcome;
    try {
      outcome = oldest.outcome().join();
    } catch (CompletionException e) {
      throw e.getCause() instanceof RuntimeException cause ? cause : e;
    }
    List<ModelRow> rows = oldest.batch().rows();
    for (int row = 0; row < rows.size(); row++) {
      oldest.batch().pieces().get(row).finish(rows.get(row), outcome.predictions().get(row));
    }
    metrics.add(
        predictor().isOnGpu() ? Metric.MODEL_ROWS_ON_GPU : Metric.MODEL_ROWS_ON_CPU, rows.size());
    metrics.add(Metric.MODEL_RUNS, 1);
    metrics.add(Metric.MODEL_NANOS, outcome.nanos());
  }

  @Override
  public void close() {
    closed = true;
    running.forEach(batch -> batch.outcome().exceptionally(unwanted -> null).join());
    running.clear();
    try (Scope scope = new Scope()) {
      Stream.<@Nullable AutoCloseable>of(session, rest)
          .filter(Objects::nonNull)
          .forEach(scope::own);
      pieces.forEach(scope::own);
      pieces.clear();
      session = null;
      rest = null;
    }
  }
}
