package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.Planner;
import java.util.List;

/** Computes some formulas on batches. It holds no native memory between calls. Not thread-safe. */
public final class Evaluator {
  /** What stays on a GPU never crosses the link, so there may be more of it. */
  private static final int DEVICE_SCRATCH_SHARE = 8;

  private final Context context;
  private final Planner planner;
  private final int outputs;
  private final Options options;
  private final Metrics metrics;

  public Evaluator(Context context, List<Formula> outputs, Options options, Metrics metrics) {
    this.context = context;
    this.planner = new Planner(context.backend().target(), outputs);
    this.outputs = outputs.size();
    this.options = options;
    this.metrics = metrics;
  }

  /**
   * Computes every row at once, on this thread. Borrows the batch; the caller closes the columns.
   */
  public List<TensorColumn> evaluate(Batch batch) {
    Cut cut = new Cut(planner, batch, 0, TensorType.MAX_BYTES, TensorType.MAX_BYTES, false);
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
    long scratch =
        context.backend().worksApart()
            ? Math.min(budget * DEVICE_SCRATCH_SHARE, TensorType.MAX_BYTES / 2)
            : budget;
    return start(new Cut(planner, batch, from, budget, scratch, true));
  }

  private Work start(Cut cut) {
    try (Scope scope = new Scope()) {
      Work work = scope.own(new Work(context, cut, planner.constants()));
      work.prepare(outputs, options, metrics);
      work.start();
      scope.release();
      return work;
    }
  }
}
