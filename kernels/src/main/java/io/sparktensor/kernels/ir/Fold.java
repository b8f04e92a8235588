package io.sparktensor.kernels.ir;

import java.util.ArrayList;
import java.util.List;
import java.util.function.BinaryOperator;
import java.util.function.Function;
import java.util.function.UnaryOperator;

/**
 * How elements become one. Schedules merge states in an order of their own, so {@code merge} must
 * not care, rounding aside.
 *
 * @param start the state of no elements
 * @param step the state of one element
 * @param merge the state of two states
 * @param finish the stored result of a state
 */
public record Fold(List<Term> start, List<Term> step, List<Term> merge, Term finish) {
  public static Fold of(
      List<Term> start,
      List<Term> step,
      BinaryOperator<List<Term>> merge,
      Function<List<Term>, Term> finish) {
    List<Term> state = placeholders(Op.STATE, start);
    return new Fold(
        start, step, merge.apply(state, placeholders(Op.OTHER_STATE, start)), finish.apply(state));
  }

  /** Builds a fold whose state is one number. */
  public static Fold of(
      Term start, Term step, BinaryOperator<Term> merge, UnaryOperator<Term> finish) {
    return of(
        List.of(start),
        List.of(step),
        (a, b) -> List.of(merge.apply(a.get(0), b.get(0))),
        state -> finish.apply(state.get(0)));
  }

  /** Returns every term, in a fixed order. */
  public List<Term> terms() {
    List<Term> terms = new ArrayList<>(start);
    terms.addAll(step);
    terms.addAll(merge);
    terms.add(finish);
    return terms;
  }

  private static List<Term> placeholders(Op op, List<Term> like) {
    List<Term> placeholders = new ArrayList<>();
    for (Term part : like) {
      placeholders.add(Term.leaf(op, part.type(), placeholders.size()));
    }
    return placeholders;
  }
}
