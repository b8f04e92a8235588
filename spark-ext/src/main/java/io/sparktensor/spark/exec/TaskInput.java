package io.sparktensor.spark.exec;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.runtime.Evaluator;
import io.sparktensor.gpu.runtime.Pipeline;
import io.sparktensor.gpu.step.StepList;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.expression.FormulaBuilder;
import io.sparktensor.spark.row.input.SqlArgument;
import io.sparktensor.spark.settings.TaskSettings;
import java.util.List;
import java.util.function.Function;
import java.util.function.Supplier;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.jspecify.annotations.Nullable;

/**
 * What one task of a {@link TensorExec} works with.
 *
 * @param columns the operator's, bound to {@code rows}
 * @param scope closed when the task ends, if not before
 */
record TaskInput(
    List<Expression> columns,
    Grouping grouping,
    int partition,
    ChildRows rows,
    TaskSettings settings,
    OperatorMetrics metrics,
    Scope scope) {
  /** {@code passing} gives the columns that are kept of each row. */
  BatchReader reader(StepList steps, List<SqlArgument> arguments, List<Expression> passing) {
    return scope.own(
        new BatchReader(
            rows,
            arguments,
            passing,
            partition,
            settings.context().memory(),
            settings.options().batchBytes(),
            steps.rowMultiple(settings.options().modelBatchRows()),
            metrics));
  }

  <B extends Batch> Pipeline<B> pipeline(
      StepList steps, List<FormulaBuilder.Draw> draws, Supplier<@Nullable B> batches) {
    Supplier<@Nullable B> checked =
        () -> {
          B batch = batches.get();
          if (batch != null) {
            metrics.checkKeys(draws, batch);
          }
          return batch;
        };
    return scope.own(
        new Pipeline<>(
            new Evaluator(settings.context(), steps, settings.options(), metrics), checked));
  }

  /** Returns a pipeline's next piece. The error of a refused row says where that came from. */
  static <B extends Batch> Pipeline.@Nullable Piece<B> next(
      Pipeline<B> pipeline, Function<B, PassedRows> rows) {
    try {
      return pipeline.next();
    } catch (TensorException e) {
      Pipeline.BatchRow<B> refused = pipeline.refusedRow(e);
      throw refused == null ? e : rows.apply(refused.batch()).error(refused.row(), e);
    }
  }
}
