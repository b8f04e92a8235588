package io.sparktensor.spark.rule;

import io.sparktensor.spark.shim.Scala;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.DynamicPruningSubquery;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * Keeps dynamic partition pruning. Its filter holds a copy of the join's other side, and Spark
 * drops the filter unless the two are still alike. Rewritten on its own, the copy can come out
 * otherwise, so it is made anew.
 */
final class RestoreDynamicPruning {
  private RestoreDynamicPruning() {}

  static LogicalPlan copyBuildSides(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(RestoreDynamicPruning::copyBuildSides);
    return node instanceof Join join
        ? join.withNewChildren(
            Scala.seq(
                List.of(prunedBy(join.right(), join.left()), prunedBy(join.left(), join.right()))))
        : node;
  }

  private static LogicalPlan prunedBy(LogicalPlan build, LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(child -> prunedBy(build, child));
    return node instanceof Filter
        ? node.mapExpressions(condition -> prunedBy(build, condition))
        : node;
  }

  private static Expression prunedBy(LogicalPlan build, Expression expression) {
    if (!(expression instanceof DynamicPruningSubquery pruning)) {
      return expression.mapChildren(child -> prunedBy(build, child));
    }
    AttributeSet keys = AttributeSet.apply(pruning.buildKeys());
    return !keys.isEmpty() && keys.subsetOf(build.outputSet())
        ? pruning.withNewPlan(build)
        : pruning;
  }
}
