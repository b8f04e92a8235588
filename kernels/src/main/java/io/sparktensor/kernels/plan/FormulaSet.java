package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.TensorException;
import java.util.ArrayList;
import java.util.IdentityHashMap;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.IntStream;

/** Some formulas in which equal parts are one object, and the leaves that each depends on. */
public final class FormulaSet {
  private static final int MAX_DEPTH = 200;

  private final List<Formula> outputs = new ArrayList<>();
  private final List<Set<Formula>> leaves = new ArrayList<>();
  private final Map<Formula, Formula> canonical = new LinkedHashMap<>();

  private final IdentityHashMap<Formula, Formula> visited = new IdentityHashMap<>();

  FormulaSet(List<Formula> formulas) {
    for (Formula formula : formulas) {
      Formula output = formula instanceof Formula.Try attempt ? attempt.output() : formula;
      requireDepth(output);
      outputs.add(intern(output));
      Set<Formula> parts = new LinkedHashSet<>();
      collect(outputs.get(outputs.size() - 1), parts);
      parts.removeIf(part -> !part.arguments().isEmpty());
      leaves.add(parts);
    }
  }

  /** Returns the inputs that some formulas read. */
  public static IntStream inputs(List<Formula> formulas) {
    return new FormulaSet(formulas)
        .canonical.keySet().stream().mapToInt(Formula::ordinal).filter(input -> input >= 0);
  }

  private Formula intern(Formula formula) {
    Formula known = visited.get(formula);
    if (known == null) {
      known = canonical.computeIfAbsent(formula.mapArguments(this::intern), same -> same);
      visited.put(formula, known);
    }
    return known;
  }

  private static void collect(Formula formula, Set<Formula> parts) {
    if (parts.add(formula)) {
      formula.arguments().forEach(argument -> collect(argument, parts));
    }
  }

  static void requireDepth(Formula output) {
    try {
      requireDepth(output.depth() - 1);
    } catch (TensorException e) {
      throw e.in(Tracer.function(output));
    }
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
