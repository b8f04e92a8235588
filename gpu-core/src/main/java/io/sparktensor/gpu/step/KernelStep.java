package io.sparktensor.gpu.step;

import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.FormulaSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * Computes formulas with generated kernels, on the device.
 *
 * @param formulas their inputs are values
 * @param firstOutput the value of the first formula, which the others follow
 */
public record KernelStep(List<Formula> formulas, int firstOutput) implements Step {
  @Override
  public void accept(Visitor visitor) {
    visitor.visit(this);
  }

  @Override
  public IntStream reads() {
    return FormulaSet.inputs(formulas);
  }
}
