package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.model.ModelRow;
import io.sparktensor.gpu.model.Prediction;
import io.sparktensor.gpu.step.ModelStep;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ModelFunctions;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.plan.Formula;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Some rows on their way through a {@link ModelStep}. It owns their values. */
final class ModelPiece implements AutoCloseable {
  /** The rows before the first that was refused, with their results, and that row's error. */
  record Outcome(@Nullable BatchValues values, @Nullable TensorException refusal) {}

  private final ModelStep step;
  private final BatchValues values;
  private final List<TensorColumn> inputs;
  private final List<@Nullable Prediction> predictions = new ArrayList<>();
  private int unfinished;

  ModelPiece(ModelStep step, BatchValues values) {
    this.step = step;
    this.values = values;
    this.inputs = step.inputs().stream().map(value -> (TensorColumn) values.get(value)).toList();
  }

  int rows() {
    return predictions.size();
  }

  /** Takes the next row of the values. Returns it if the model must run on it, and else null. */
  @Nullable ModelRow take() {
    int row = rows();
    predictions.add(null);
    if (inputs.stream().anyMatch(input -> input.isNull(row))
        || step.outputs().values().stream().allMatch(name -> name.isNull(values, row))) {
      return null;
    }
    ModelRow taken = new ModelRow(inputs, row);
    try {
      step.model().check(taken.types());
    } catch (TensorException e) {
      predictions.set(row, Prediction.failed(e));
      return null;
    }
    unfinished++;
    return taken;
  }

  void finish(ModelRow row, Prediction prediction) {
    predictions.set(row.row(), prediction);
    unfinished--;
  }

  boolean isFinished() {
    return unfinished == 0;
  }

  /** The caller closes the outcome's values, of which only the {@code needed} go on. */
  Outcome outcome(BitSet needed, HostMemory memory) {
    Map<Integer, List<Prediction.@Nullable RowOutput>> results = new HashMap<>();
    step.outputs().keySet().forEach(value -> results.put(value, new ArrayList<>()));
    TensorException refusal = null;
    int rows = 0;
    try {
      for (; rows < rows(); rows++) {
        for (Map.Entry<Integer, Formula> output : step.outputs().entrySet()) {
          Objects.requireNonNull(results.get(output.getKey())).add(output(rows, output.getValue()));
        }
      }
    } catch (TensorException e) {
      refusal = e.in(ModelFunctions.PREDICT);
    }
    if (rows == 0) {
      return new Outcome(null, refusal);
    }
    try (Scope unlessGiven = new Scope()) {
      BatchValues given = unlessGiven.own(values.slice(0, rows, needed::get));
      results.forEach(
          (value, outputs) -> given.put(value, column(outputs.subList(0, given.rows()), memory)));
      unlessGiven.release();
      return new Outcome(given, refusal);
    }
  }

  private Prediction.@Nullable RowOutput output(int row, Formula name) {
    Prediction prediction = predictions.get(row);
    try {
      return prediction == null || name.isNull(values, row)
          ? null
          : prediction.output(step.model().output(name.setting(values, row)).name());
    } catch (TensorException e) {
      if (step.lenient()) {
        return null;
      }
      throw e;
    }
  }

  private static TensorColumn column(
      List<Prediction.@Nullable RowOutput> outputs, HostMemory memory) {
    long bytes =
        outputs.stream()
            .mapToLong(output -> output == null ? 0 : output.type().bytes() + Long.BYTES)
            .sum();
    if (bytes > TensorType.MAX_BYTES) {
      throw new TensorException(
              "the results of %s rows pass 2 GiB; lower spark.tensor.batchBytes"
                  .formatted(outputs.size()))
          .in(ModelFunctions.PREDICT);
    }
    try (TensorColumnBuilder column = new TensorColumnBuilder(memory, bytes)) {
      for (Prediction.RowOutput output : outputs) {
        if (output == null) {
          column.appendNull();
        } else {
          column.appendMany(output.type(), 1).put(output.data());
        }
      }
      return column.build();
    }
  }

  @Override
  public void close() {
    values.close();
  }
}
