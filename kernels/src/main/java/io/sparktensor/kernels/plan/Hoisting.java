package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.TensorType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Takes calls of literals alone out of the calls around them, to be computed once rather than for
 * each row. A matrix product then also sees that all rows share that side.
 */
final class Hoisting {
  /** A result that is larger than its literals by more elements than this stays fused. */
  private static final long MAX_GROWTH = 1 << 24;

  private Hoisting() {}

  static Formula apply(Formula output) {
    if (output instanceof Formula.Try attempt) {
      return new Formula.Try(apply(attempt.output()));
    }
    return Analysis.isConstant(output) ? output : within(output);
  }

  private static Formula within(Formula formula) {
    if (formula instanceof Formula.Call call) {
      return new Formula.Call(call.function(), hoisted(call.arguments()));
    }
    if (formula instanceof Formula.Part part) {
      return new Formula.Part((Formula.Call) within(part.call()), part.index());
    }
    return formula instanceof Formula.Sequence sequence
        ? new Formula.Sequence(hoisted(sequence.tensors()))
        : formula;
  }

  private static List<Formula> hoisted(List<Formula> arguments) {
    return arguments.stream().map(Hoisting::hoisted).toList();
  }

  private static Formula hoisted(Formula argument) {
    boolean isCall = argument instanceof Formula.Call || argument instanceof Formula.Part;
    TensorType type = isCall && Analysis.isConstant(argument) ? typeIfWorthIt(argument) : null;
    return type == null ? within(argument) : new Formula.Computed(type, argument, key(argument));
  }

  private static @Nullable TensorType typeIfWorthIt(Formula constant) {
    long literals = 0;
    for (Formula.Constant literal : new Formulas(List.of(constant)).all(Formula.Constant.class)) {
      literals += literal.type().shape().size();
    }
    try {
      Node result = Analysis.trace(constant);
      return result.checks().isEmpty() && result.shape().size() <= literals + MAX_GROWTH
          ? new TensorType(result.dtype(), result.shape())
          : null;
    } catch (TensorException leftToTheRowsThatReachIt) {
      return null;
    }
  }

  /** Returns what is equal for equal formulas, and holds none of their tensors. */
  private static Object key(Formula formula) {
    if (formula instanceof Formula.Call call) {
      return List.of(call.function(), keys(call.arguments()));
    }
    if (formula instanceof Formula.Part part) {
      return List.of(key(part.call()), part.index());
    }
    if (formula instanceof Formula.Sequence sequence) {
      return keys(sequence.tensors());
    }
    return formula instanceof Formula.TensorLiteral literal
        ? List.of(literal.key(), literal.type(), literal.weak())
        : formula;
  }

  private static List<Object> keys(List<Formula> formulas) {
    return formulas.stream().map(Hoisting::key).toList();
  }
}
