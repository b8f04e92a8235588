package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Term;
import java.util.List;

/** A fold's state in variables. */
final class Accumulator {
  private final Walk walk;
  private final Reduce reduce;
  private final List<Code.Variable> variables;

  Accumulator(Walk walk, Reduce reduce, List<Term> initial) {
    this.walk = walk;
    this.reduce = reduce;
    this.variables = initial.stream().map(walk.code()::variable).toList();
  }

  List<Term> state() {
    return variables.stream().map(walk.code()::read).toList();
  }

  void merge(List<Term> other) {
    List<Term> merged = walk.composer().merge(reduce, state(), other);
    for (int i = 0; i < merged.size(); i++) {
      walk.code().assign(variables.get(i), merged.get(i));
    }
  }
}
