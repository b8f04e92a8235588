package io.sparktensor.spark.rule;

import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.expression.TryTensor;
import io.sparktensor.spark.expression.TryTensorBuilder;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Takes away what stands between calls that could fuse, now that the optimiser has brought them
 * together.
 */
final class SimplifyTensorCalls {
  private SimplifyTensorCalls() {}

  static LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(SimplifyTensorCalls::apply);
    return TensorRule.rewrites(node) ? node.mapExpressions(SimplifyTensorCalls::simplify) : node;
  }

  private static Expression simplify(Expression expression) {
    Expression mapped = expression.mapChildren(SimplifyTensorCalls::simplify);
    return mapped instanceof TryTensor
        ? TryTensorBuilder.of(mapped.children().head())
        : TensorCall.asPart(mapped);
  }
}
