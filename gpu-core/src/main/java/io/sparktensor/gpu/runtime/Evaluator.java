package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.step.FoldStep;
import io.sparktensor.gpu.step.HostStep;
import io.sparktensor.gpu.step.KernelStep;
import io.sparktensor.gpu.step.Step;
import io.sparktensor.gpu.step.StepList;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.plan.Formula;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Queue;

/**
 * A list of steps made ready for one task, with the plans that its rows have needed so far. It
 * holds no native memory between calls. Not thread-safe.
 */
public final class Evaluator {
  /** Steps that run together, and the values that are read after them. */
  record StepGroup(StepRunner runner, BitSet needed) {}

  final StepList steps;
  final List<StepGroup> groups = new ArrayList<>();
  private final HostMemory memory;

  public Evaluator(Context context, StepList steps, Options options, Metrics metrics) {
    this.steps = steps;
    this.memory = context.memory();
    List<Step> all = steps.steps();
    for (int next = 0; next < all.size(); ) {
      Step first = all.get(next);
      if (first instanceof HostStep step) {
        groups.add(new StepGroup(new HostRunner(step, memory, options), steps.neededFrom(++next)));
        continue;
      }
      // Folds share the job of the kernels before them, so that their input stays on the device.
      KernelStep kernels =
          first instanceof KernelStep step ? step : new KernelStep(List.of(), steps.values());
      next += first instanceof KernelStep ? 1 : 0;
      List<FoldStep> folds = new ArrayList<>();
      for (; next < all.size() && all.get(next) instanceof FoldStep fold; next++) {
        folds.add(fold);
      }
      BitSet needed = steps.neededFrom(next);
      groups.add(
          new StepGroup(
              new DeviceRunner(kernels, folds, needed, context, options, metrics), needed));
    }
  }

  public Evaluator(Context context, List<Formula> formulas, Options options, Metrics metrics) {
    this(context, StepList.computing(formulas), options, metrics);
  }

  /** Computes every row, on this thread. Borrows the batch; the caller closes the columns. */
  public List<TensorColumn> evaluate(Batch batch) {
    List<BatchColumn> inputs =
        batch.columns().stream().map(column -> column.slice(0, batch.rows())).toList();
    Queue<Batch> source = new ArrayDeque<>(List.of(Batch.of(batch.rows(), inputs)));
    try (Scope scope = new Scope()) {
      Pipeline<Batch> pipeline = scope.own(new Pipeline<>(this, source::poll));
      Pipeline.Piece<Batch> piece = pipeline.next();
      if (piece != null && piece.rows() == batch.rows()) {
        return piece.outputs().stream().map(column -> column.view(column)).toList();
      }
      List<TensorColumnBuilder> joined =
          steps.results().stream()
              .map(any -> scope.own(new TensorColumnBuilder(memory, 0)))
              .toList();
      for (; piece != null; piece = pipeline.next()) {
        for (int result = 0; result < joined.size(); result++) {
          if (!joined.get(result).fits(piece.outputs().get(result).end())) {
            throw tooLarge(batch.rows(), piece.from());
          }
          joined.get(result).appendAll(piece.outputs().get(result));
        }
      }
      return joined.stream().map(TensorColumnBuilder::build).toList();
    }
  }

  static TensorException tooLarge(int rows, int fitting) {
    return new TensorException(
        "the results of %s rows pass 2 GiB; pass at most %s rows at once".formatted(rows, fitting));
  }
}
