package io.sparktensor.gpu.step;

import io.sparktensor.gpu.aggregate.GroupRuns;
import io.sparktensor.gpu.aggregate.GroupStates;
import io.sparktensor.gpu.aggregate.Partial;
import io.sparktensor.gpu.aggregate.PartialKind;
import io.sparktensor.gpu.aggregate.Statistic;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.plan.Formula;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/**
 * Folds the rows of one value into states that outlive the batch. The device reduces each run of a
 * group's rows, and only those partial results come back.
 *
 * @param groups the value that holds each row's {@link GroupStates}
 * @param statistics what is computed of the value, by its position in a group's states
 */
public record FoldStep(int input, int groups, Map<Integer, Statistic> statistics) implements Step {
  @Override
  public void accept(Visitor visitor) {
    visitor.visit(this);
  }

  @Override
  public IntStream reads() {
    return IntStream.of(input, groups);
  }

  /** Returns what the device computes of a run, which is input 0. The statistics share these. */
  public List<Formula> formulas() {
    return statistics.values().stream()
        .flatMap(statistic -> statistic.parts().stream().map(part -> formula(statistic, part)))
        .distinct()
        .toList();
  }

  private static Formula formula(Statistic statistic, PartialKind part) {
    return part.of(new Formula.TensorInput(0), statistic.skipNan());
  }

  /** Adds a row that the device did not reduce. */
  public void add(GroupStates group, HeapTensor row) {
    statistics.keySet().forEach(position -> group.add(position, row));
  }

  /** Adds what the device made of each run. Borrows the results of {@link #formulas}. */
  public void add(List<GroupRuns.Run> runs, List<TensorColumn> results) {
    List<Formula> formulas = formulas();
    statistics.forEach(
        (position, statistic) -> {
          Map<PartialKind, TensorColumn> parts = new EnumMap<>(PartialKind.class);
          statistic
              .parts()
              .forEach(
                  part -> parts.put(part, results.get(formulas.indexOf(formula(statistic, part)))));
          for (int index = 0; index < runs.size(); index++) {
            GroupRuns.Run run = runs.get(index);
            run.group().add(position, new Partial(run.type(), run.rows(), parts, index));
          }
        });
  }
}
