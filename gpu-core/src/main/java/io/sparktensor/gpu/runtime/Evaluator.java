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
    Cut cut = new Cut(planner, batch, 0, TensorType.MAX_BYTES, false);
    if (cut.rows() < batch.rows()) {
      throw new TensorException(
          "the results of %s rows pass 2 GiB; pass at most %s rows at once"
              .formatted(batch.rows(), cut.rows()));
    }
    try (Work work = start(cut)) {
      work.await(metrics);
      return work.outputs().stream().map(TensorColumn::retain).toList();
    }
  }

  /** Starts on the rows from {@code from} on that fit one launch. The caller closes the work. */
  Work start(Batch batch, int from) {
    return start(
        new Cut(
            planner, batch, from, Math.min(options.batchBytes(), TensorType.MAX_BYTES / 2), true));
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
