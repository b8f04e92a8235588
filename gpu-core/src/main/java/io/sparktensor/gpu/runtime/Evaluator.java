package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.Planner;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** Computes some formulas on batches. It holds no native memory between calls. Not thread-safe. */
public final class Evaluator {
  /** What stays on a GPU never crosses the link, so there may be more of it. */
  private static final int DEVICE_SCRATCH_SHARE = 8;

  /** A job's input, output and scratch each get this share of the limit, so that jobs overlap. */
  private static final int LIMIT_SHARE = 8;

  /** A device, with the planner for its kind. */
  private record Place(Context context, Planner planner) {}

  private final Context context;
  private final List<Formula> outputs;
  private final Options options;
  private final Metrics metrics;
  private final Retry retry;
  private final Map<Context, Place> places = new HashMap<>();

  /** Where the last batch ran, and so where the next probably will. */
  private Place likely;

  private int rowsLastTried;
  private boolean gaveUpOnDevice;

  public Evaluator(Context context, List<Formula> outputs, Options options, Metrics metrics) {
    this.context = context;
    this.outputs = outputs;
    this.options = options;
    this.metrics = metrics;
    this.retry = new Retry(context);
    this.likely = new Place(context, new Planner(context.backend().target(), outputs));
    places.put(context, likely);
  }

  /**
   * Computes every row, on this thread: in one job, unless the device cannot. Borrows the batch;
   * the caller closes the columns.
   */
  public List<TensorColumn> evaluate(Batch batch) {
    try (Work work = start(at -> cutWhole(at, batch))) {
      return results(work).stream().map(TensorColumn::retain).toList();
    } catch (DeviceException e) {
      recover(e);
      return evaluateInPieces(batch);
    }
  }

  private static Cut cutWhole(Place at, Batch batch) {
    Cut.Budget all = new Cut.Budget(batch.rows(), TensorType.MAX_BYTES, TensorType.MAX_BYTES);
    Cut cut = new Cut(at.planner(), batch, 0, all, false);
    if (cut.rows() < batch.rows()) {
      throw new TensorException(
          "the results of %s rows pass 2 GiB; pass at most %s rows at once"
              .formatted(batch.rows(), cut.rows()));
    }
    return cut;
  }

  private List<TensorColumn> evaluateInPieces(Batch batch) {
    try (Scope scope = new Scope()) {
      List<TensorColumnBuilder> columns =
          outputs.stream()
              .map(any -> scope.own(new TensorColumnBuilder(context.memory(), 0)))
              .toList();
      int from = 0;
      while (from < batch.rows()) {
        try (Work work = start(batch, from)) {
          List<TensorColumn> results = results(work);
          for (int output = 0; output < columns.size(); output++) {
            columns.get(output).appendAll(results.get(output));
          }
          from += work.rows();
        } catch (DeviceException e) {
          recover(e);
        }
      }
      return columns.stream().map(TensorColumnBuilder::build).toList();
    }
  }

  private List<TensorColumn> results(Work work) {
    Work.Refusal refusal = await(work);
    if (refusal != null) {
      throw refusal.error();
    }
    return work.outputs();
  }

  /** Starts on the rows from {@code from} on that fit one launch. The caller closes the work. */
  Work start(Batch batch, int from) {
    return start(at -> new Cut(at.planner(), batch, from, budget(at.context().backend()), true));
  }

  private Cut.Budget budget(Backend backend) {
    long bytes = Math.min(options.batchBytes(), TensorType.MAX_BYTES / 2);
    long most = Math.min(backend.deviceLimit() / LIMIT_SHARE, TensorType.MAX_BYTES / 2);
    return backend.worksApart()
        ? new Cut.Budget(
            retry.maxRows(), Math.min(bytes, most), Math.min(bytes * DEVICE_SCRATCH_SHARE, most))
        : new Cut.Budget(retry.maxRows(), bytes, Math.min(bytes, most));
  }

  /** Waits for the results. Those from a refused row on are not to be used. */
  Work.@Nullable Refusal await(Work work) {
    rowsLastTried = work.rows();
    Work.Refusal refusal = work.await();
    retry.succeeded();
    return refusal;
  }

  /**
   * Returns if the rows of the work that was last started or awaited are worth another attempt, and
   * else throws. All work must have been closed.
   */
  void recover(DeviceException failure) {
    if (!retry.after(failure, rowsLastTried)) {
      if (context.fallback() == null) {
        throw retry.error(failure);
      }
      gaveUpOnDevice = true;
      retry.startOver();
      System.getLogger(Evaluator.class.getName())
          .log(
              System.Logger.Level.WARNING,
              "This task goes on with the JVM. " + retry.error(failure).getMessage());
    }
    metrics.add(Metric.RETRIES, 1);
  }

  /**
   * Tells whether to start more work while the last runs. After a failure, it would blur the cause.
   */
  boolean canWorkAhead() {
    return retry.isCalm() && likely.context().backend().worksApart();
  }

  private Cut cut(Function<Place, Cut> cutter) {
    Cut cut = cutter.apply(likely);
    Context jvm = context.fallback();
    Context better = jvm != null && (gaveUpOnDevice || cut.isLight()) ? jvm : context;
    if (better.equals(likely.context())) {
      return cut;
    }
    likely = place(better);
    return cutter.apply(likely);
  }

  private Place place(Context at) {
    return places.computeIfAbsent(
        at, any -> new Place(at, new Planner(at.backend().target(), outputs)));
  }

  private Work start(Function<Place, Cut> cutter) {
    Work work = startIfBuilt(cut(cutter));
    if (work == null) {
      likely = place(Objects.requireNonNull(context.fallback()));
      work = Objects.requireNonNull(startIfBuilt(cutter.apply(likely)));
    }
    return work;
  }

  private @Nullable Work startIfBuilt(Cut cut) {
    rowsLastTried = cut.rows();
    try (Scope scope = new Scope()) {
      Work work = scope.own(new Work(likely.context(), cut, likely.planner().constants(), metrics));
      if (!work.prepare(outputs.size(), options)) {
        return null;
      }
      work.start();
      scope.release();
      return work;
    }
  }
}
