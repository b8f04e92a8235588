package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Term;
import java.util.List;

/** A fold's state in variables. */
final class Accumulator {
  private final KernelScope walk;
  private final Fold fold;
  private final List<Code.Variable> variables;

  Accumulator(KernelScope walk, Fold fold, List<Term> initial) {
    this.walk = walk;
    this.fold = fold;
    this.variables = initial.stream().map(walk.code()::variable).toList();
  }

  List<Term> state() {
    return variables.stream().map(walk.code()::read).toList();
  }

  void merge(List<Term> other) {
    List<Term> merged = walk.composer().merge(fold, state(), other);
    for (int i = 0; i < merged.size(); i++) {
      walk.code().assign(variables.get(i), merged.get(i));
    }
  }
}
