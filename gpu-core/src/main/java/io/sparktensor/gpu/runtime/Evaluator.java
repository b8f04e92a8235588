package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.step.StepList;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.plan.Formula;
import java.util.ArrayDeque;
import java.util.List;
import java.util.Queue;

/**
 * A list of steps made ready for one task, with the plans that its rows have needed so far. It
 * holds no native memory between calls. Not thread-safe.
 */
public final class Evaluator {
  final StepList steps;
  final List<StepGroups.StepGroup> groups;
  private final HostMemory memory;

  public Evaluator(Context context, StepList steps, Options options, Metrics metrics) {
    this.steps = steps;
    this.memory = context.memory();
    this.groups = StepGroups.of(steps, context, options, metrics);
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
