package io.sparktensor.spark.catalyst.plan;

import io.sparktensor.spark.catalyst.expression.Leniency;
import io.sparktensor.spark.catalyst.expression.TensorCall;
import io.sparktensor.spark.catalyst.expression.TryTensor;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Takes away what stands between calls that could fuse, now that the optimiser has brought them
 * together.
 */
final class Simplifying {
  private Simplifying() {}

  static LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(Simplifying::apply);
    return TensorRule.rewrites(node) ? node.mapExpressions(Simplifying::simplify) : node;
  }

  private static Expression simplify(Expression expression) {
    Expression mapped = expression.mapChildren(Simplifying::simplify);
    return mapped instanceof TryTensor
        ? Leniency.of(mapped.children().head())
        : TensorCall.asPart(mapped);
  }
}
