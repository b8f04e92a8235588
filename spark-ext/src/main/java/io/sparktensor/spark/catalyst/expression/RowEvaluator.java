package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.Feed;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.runtime.Evaluator;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.gpu.runtime.Options;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.spark.catalyst.feed.Feeders;
import io.sparktensor.spark.catalyst.feed.InputRow;
import io.sparktensor.spark.catalyst.feed.Operand;
import io.sparktensor.spark.catalyst.result.OutputRow;
import io.sparktensor.spark.catalyst.result.ResultWriter;
import io.sparktensor.spark.settings.TaskSettings;
import java.util.List;
import org.apache.spark.SparkEnv;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.internal.SQLConf;
import org.apache.spark.sql.types.DataType;
import org.jspecify.annotations.Nullable;

/** Evaluates a call, fused with the calls in it, for one row at a time on the JVM. */
final class RowEvaluator {
  private record OneRow(List<Feed> feeds) implements Batch {
    @Override
    public int rows() {
      return 1;
    }
  }

  private static final byte[] NULL_FIELD = OutputRow.nullField();

  private final DataType type;
  private final List<Operand> inputs;
  private final Context context = Devices.select("jvm");
  private final Evaluator evaluator;
  private final ResultWriter writer;
  private final InputRow input = new InputRow();
  private Feeders feeders;
  private boolean deviceChecked;

  RowEvaluator(TensorCall call) {
    Formulas formulas = new Formulas();
    List<Formula> outputs = List.of(formulas.of((TensorCall) Constants.settle(call)));
    type = call.dataType();
    inputs = formulas.inputs();
    feeders = new Feeders(inputs, context.memory(), 0);
    // It holds no native memory between calls, so it needs no closing.
    evaluator = new Evaluator(context, outputs, Options.DEFAULT, Metrics.NONE);
    writer = ResultWriter.of(call.declaration(), call.dataType());
  }

  /** Returns a value of the caller's own. Constant calls are given no row. */
  @Nullable Object evaluate(@Nullable InternalRow row) {
    checkDevice();
    input.pointTo(row == null ? InternalRow.empty() : row);
    try (Scope scope = new Scope()) {
      Batch batch = scope.own(read());
      TensorColumn result = scope.own(evaluator.evaluate(batch).get(0));
      if (result.isNull(0)) {
        return null;
      }
      OutputRow output = new OutputRow(1);
      output.start(NULL_FIELD, 0, NULL_FIELD.length);
      writer.write(result, 0, output, 0);
      return output.row().get(0, type);
    }
  }

  private Batch read() {
    try {
      feeders.append(input);
      return new OneRow(feeders.finish());
    } catch (Throwable e) {
      // Some feeders hold part of the failed row, and the caller may go on with the next.
      feeders.close();
      feeders = new Feeders(inputs, context.memory(), 0);
      throw e;
    }
  }

  /**
   * Fails if the device that the session asks for is missing, though this call will not use it. A
   * cluster's driver need not have the executors' devices, so it does not check.
   */
  private void checkDevice() {
    if (deviceChecked) {
      return;
    }
    boolean inTask = TaskContext.get() != null;
    if (inTask || isLocalMode()) {
      TaskSettings settings = TaskSettings.of(SQLConf.get());
      if (!settings.device().equals("auto")) {
        settings.context();
      }
    }
    deviceChecked = inTask; // on the driver a call outlives changes to the setting
  }

  private static boolean isLocalMode() {
    SparkEnv environment = SparkEnv.get();
    String master = environment == null ? "" : environment.conf().get("spark.master", "");
    return master.equals("local") || master.startsWith("local[");
  }
}
