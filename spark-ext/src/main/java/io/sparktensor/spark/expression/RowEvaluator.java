package io.sparktensor.spark.expression;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.runtime.Evaluator;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.gpu.runtime.Options;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.row.input.BatchCollector;
import io.sparktensor.spark.row.input.InputRow;
import io.sparktensor.spark.row.input.SqlArgument;
import io.sparktensor.spark.row.output.CallWriter;
import io.sparktensor.spark.row.output.OutputRow;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/**
 * Evaluates a call, fused with the calls in it, for one row at a time on the JVM. One that runs a
 * model uses the task's device.
 */
final class RowEvaluator {
  private static final byte[] NULL_FIELD = OutputRow.nullField();

  private final DataType type;
  private final List<SqlArgument> inputs;
  private final Context context;
  private final Evaluator evaluator;
  private final CallWriter writer;
  private final InputRow input = new InputRow();
  private final DeviceCheck device = new DeviceCheck();
  private BatchCollector feeders;

  RowEvaluator(TensorCall call) {
    FormulaBuilder formulas = new FormulaBuilder();
    List<Formula> outputs = formulas.outputs((TensorCall) Constants.settle(call));
    context =
        call.exists(TensorCall::isPrediction) ? DeviceCheck.forModels() : Devices.select("jvm");
    type = call.dataType();
    inputs = formulas.inputs();
    feeders = new BatchCollector(inputs, context.memory(), 0, Metrics.NONE);
    // It holds no native memory between calls, so it needs no closing.
    evaluator = new Evaluator(context, outputs, Options.WHOLE_BATCH, Metrics.NONE);
    writer = call.newWriter();
  }

  /** Returns a value of the caller's own. Constant calls are given no row. */
  @Nullable Object evaluate(@Nullable InternalRow row) {
    device.run();
    input.pointTo(row == null ? InternalRow.empty() : row);
    try (Scope scope = new Scope()) {
      Batch batch = scope.own(read());
      List<TensorColumn> parts = evaluator.evaluate(batch);
      parts.forEach(scope::own);
      OutputRow output = new OutputRow(1);
      output.start(NULL_FIELD, 0, NULL_FIELD.length);
      writer.write(parts, 0, output, 0);
      return output.row().get(0, type);
    }
  }

  private Batch read() {
    try {
      feeders.append(input);
      return Batch.of(1, feeders.finish());
    } catch (Throwable e) {
      // Some feeders hold part of the failed row, and the caller may go on with the next.
      feeders.close();
      feeders = new BatchCollector(inputs, context.memory(), 0, Metrics.NONE);
      throw e;
    }
  }
}
