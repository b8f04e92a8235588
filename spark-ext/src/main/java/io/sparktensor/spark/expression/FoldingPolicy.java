package io.sparktensor.spark.expression;

import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.plan.Analysis;
import io.sparktensor.kernels.plan.Formula;
import org.apache.spark.sql.catalyst.expressions.Expression;

/** Decides which calls are {@linkplain CallSite#small small}, so that Spark may fold them. */
final class FoldingPolicy {
  /** A constant result is folded if it has at most this many more elements than its literals. */
  private static final long MAX_FOLDED_GROWTH = 4096;

  private FoldingPolicy() {}

  static boolean isSmall(TensorCall call, Formula.Call formula) {
    return !call.declaration().has(Declaration.Trait.EXPANDS)
        && call.children().forall(Expression::foldable)
        && growsLittle(formula);
  }

  private static boolean growsLittle(Formula.Call constant) {
    double elements = 1;
    for (int length : Analysis.resultShape(constant).toInts()) {
      elements *= Math.max(length, 1); // empty arrays take room too
    }
    return elements <= MAX_FOLDED_GROWTH + literals(constant);
  }

  private static long literals(Formula formula) {
    return formula instanceof Formula.TensorLiteral literal
        ? literal.type().shape().size()
        : formula.arguments().stream().mapToLong(FoldingPolicy::literals).sum();
  }
}
