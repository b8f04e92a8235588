package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;

/**
 * A fold's states in the stage's partials. Each number of a state has an array of its own, with
 * room for 8 bytes an entry.
 */
record StoredStates(KernelScope walk, Fold fold, Term entries) {
  static long bytes(Fold fold, Term entries) {
    return entries.number() * Long.BYTES * fold.start().size();
  }

  void store(Term index, List<Term> state) {
    for (int i = 0; i < state.size(); i++) {
      walk.code().store(stored(state.get(i)), array(i), index, state.get(i));
    }
  }

  List<Term> load(Term index) {
    List<Term> state = new ArrayList<>();
    for (Term like : fold.start()) {
      state.add(walk.code().load(stored(like), array(state.size()), index).to(like.type()));
    }
    return state;
  }

  private Term array(int number) {
    return walk.partials(entries, Term.integer(Scalar.LONG, (long) number * Long.BYTES));
  }

  private static DType stored(Term term) {
    return switch (term.type()) {
      case LONG -> DType.INT64;
      case FLOAT -> DType.FLOAT32;
      case DOUBLE -> DType.FLOAT64;
      default -> DType.INT32;
    };
  }
}
