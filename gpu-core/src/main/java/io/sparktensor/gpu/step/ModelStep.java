package io.sparktensor.gpu.step;

import io.sparktensor.gpu.model.Model;
import io.sparktensor.gpu.model.ModelSignature;
import io.sparktensor.gpu.model.Predictor;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.FormulaSet;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/**
 * Runs a model once, for all the calls that differ only in their output.
 *
 * @param inputs values, in the order of the model's inputs
 * @param outputs for each value that it writes, the setting that names its output
 * @param lenient whether a row that the model refuses gives NULL
 */
public record ModelStep(
    Model model, List<Integer> inputs, Map<Integer, Formula> outputs, boolean lenient)
    implements Step {
  @Override
  public void accept(Visitor visitor) {
    visitor.visit(this);
  }

  @Override
  public IntStream reads() {
    return IntStream.concat(
        inputs.stream().mapToInt(value -> value), FormulaSet.inputs(List.copyOf(outputs.values())));
  }

  /**
   * Returns the most rows that the model gets at once. {@code wanted} is the user's choice, or 0.
   */
  public int batchRows(int wanted) {
    int fixed = model.signature().fixedBatch();
    return fixed > 0 ? fixed : wanted > 0 ? wanted : Predictor.DEFAULT_BATCH_ROWS;
  }

  /** Returns the names of the outputs that some row may want. */
  public List<String> outputNames() {
    return outputs.values().stream()
        .flatMap(
            setting ->
                setting.ordinal() >= 0
                    ? model.signature().outputs().stream().filter(output -> output.dtype() != null)
                    : Stream.of(
                        model.output(
                            setting instanceof Formula.ValueLiteral name ? name.value() : null)))
        .map(ModelSignature.Port::name)
        .distinct()
        .sorted()
        .toList();
  }
}
