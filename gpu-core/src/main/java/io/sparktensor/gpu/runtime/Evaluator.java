package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.Planner;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Computes some formulas on batches. It holds no native memory between calls. Not thread-safe. */
public final class Evaluator {
  /** What stays on a GPU never crosses the link, so there may be more of it. */
  private static final int DEVICE_SCRATCH_SHARE = 8;

  /** A device, with the planner for its kind. */
  private record Place(Context context, Planner planner) {}

  private final Context context;
  private final List<Formula> outputs;
  private final Options options;
  private final Metrics metrics;
  private final Map<Context, Place> places = new HashMap<>();

  /** Where the last batch ran, and so where the next probably will. */
  private Place likely;

  public Evaluator(Context context, List<Formula> outputs, Options options, Metrics metrics) {
    this.context = context;
    this.outputs = outputs;
    this.options = options;
    this.metrics = metrics;
    this.likely = new Place(context, new Planner(context.backend().target(), outputs));
    places.put(context, likely);
  }

  /**
   * Computes every row at once, on this thread. Borrows the batch; the caller closes the columns.
   */
  public List<TensorColumn> evaluate(Batch batch) {
    Cut cut =
        cut(
            at ->
                new Cut(at.planner(), batch, 0, TensorType.MAX_BYTES, TensorType.MAX_BYTES, false));
    if (cut.rows() < batch.rows()) {
      throw new TensorException(
          "the results of %s rows pass 2 GiB; pass at most %s rows at once"
              .formatted(batch.rows(), cut.rows()));
    }
    try (Work work = start(cut)) {
      Work.Refusal refusal = work.await(metrics);
      if (refusal != null) {
        throw refusal.error();
      }
      return work.outputs().stream().map(TensorColumn::retain).toList();
    }
  }

  /** Starts on the rows from {@code from} on that fit one launch. The caller closes the work. */
  Work start(Batch batch, int from) {
    long budget = Math.min(options.batchBytes(), TensorType.MAX_BYTES / 2);
    long onDevice = Math.min(budget * DEVICE_SCRATCH_SHARE, TensorType.MAX_BYTES / 2);
    return start(
        cut(
            at ->
                new Cut(
                    at.planner(),
                    batch,
                    from,
                    budget,
                    at.context().backend().worksApart() ? onDevice : budget,
                    true)));
  }

  /** Tells whether the host is free while the work last started runs. */
  boolean worksApart() {
    return likely.context().backend().worksApart();
  }

  private Cut cut(Function<Place, Cut> cutter) {
    Cut cut = cutter.apply(likely);
    Context jvm = context.forLightWork();
    Context better = jvm != null && cut.isLight() ? jvm : context;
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

  private Work start(Cut cut) {
    try (Scope scope = new Scope()) {
      Work work = scope.own(new Work(likely.context(), cut, likely.planner().constants()));
      work.prepare(outputs.size(), options, metrics);
      work.start();
      scope.release();
      return work;
    }
  }
}
