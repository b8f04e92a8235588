package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.TensorException;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;

/** Some formulas in which equal parts are one object, and the leaves that each depends on. */
final class Formulas {
  private static final int MAX_DEPTH = 200;

  private final List<Formula> outputs = new ArrayList<>();
  private final List<Set<Formula>> leaves = new ArrayList<>();
  private final Map<Formula, Formula> canonical = new LinkedHashMap<>();

  Formulas(List<Formula> formulas) {
    for (Formula formula : formulas) {
      Set<Formula> found = new LinkedHashSet<>();
      outputs.add(intern(formula, 0, found));
      leaves.add(found);
    }
  }

  private Formula intern(Formula formula, int depth, Set<Formula> found) {
    if (formula instanceof Formula.Part part) {
      return new Formula.Part((Formula.Call) intern(part.call(), depth, found), part.index());
    }
    if (formula instanceof Formula.Sequence sequence) {
      return new Formula.Sequence(
          sequence.tensors().stream().map(tensor -> intern(tensor, depth, found)).toList());
    }
    if (formula instanceof Formula.Try attempt) {
      return intern(attempt.output(), depth, found);
    }
    if (!(formula instanceof Formula.Call call)) {
      found.add(formula);
      return canonical.computeIfAbsent(formula, same -> same);
    }
    try {
      requireDepth(depth);
    } catch (TensorException e) {
      throw e.in(call.function());
    }
    List<Formula> arguments = new ArrayList<>();
    for (Formula argument : call.arguments()) {
      arguments.add(intern(argument, depth + 1, found));
    }
    return canonical.computeIfAbsent(new Formula.Call(call.function(), arguments), same -> same);
  }

  static void requireDepth(int depth) {
    if (depth > MAX_DEPTH) {
      throw new TensorException("functions are nested more than " + MAX_DEPTH + " deep");
    }
  }

  List<Formula> outputs() {
    return outputs;
  }

  Set<Formula> leaves(int output) {
    return leaves.get(output);
  }

  /** Returns the distinct parts of one kind, each after its own parts. */
  <F extends Formula> List<F> all(Class<F> kind) {
    return canonical.keySet().stream().filter(kind::isInstance).map(kind::cast).toList();
  }
}
