package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;

/** A state for each work-item of a group, in local memory. A kernel has at most one of these. */
final class SharedStates {
  private final Code code;
  private final List<Scalar> types;

  SharedStates(Code code, List<Term> like) {
    this.code = code;
    this.types = like.stream().map(Term::type).toList();
    for (int i = 0; i < types.size(); i++) {
      code.line(
          "__local %s shared%s[%s];"
              .formatted(code.typeName(types.get(i)), i, Schedule.GROUP_SIZE));
    }
  }

  /** Stores this work-item's state, and waits for the others to do so. */
  void publish(List<Term> state) {
    put(state);
    code.barrier();
  }

  void put(List<Term> state) {
    for (int i = 0; i < state.size(); i++) {
      code.line("shared%s[get_local_id(0)] = %s;".formatted(i, code.text(state.get(i))));
    }
  }

  List<Term> of(Term workItem) {
    List<Term> state = new ArrayList<>();
    for (int i = 0; i < types.size(); i++) {
      state.add(code.evaluate(types.get(i), "shared%s[%s]".formatted(i, code.text(workItem))));
    }
    return state;
  }
}
