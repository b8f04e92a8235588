package io.sparktensor.spark.catalyst.plan;

import io.sparktensor.spark.catalyst.expression.RowByRow;
import io.sparktensor.spark.catalyst.expression.TensorCall;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.optimizer.CollapseProject;
import org.apache.spark.sql.catalyst.optimizer.ColumnPruning;
import org.apache.spark.sql.catalyst.plans.logical.Command;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Subquery;
import org.apache.spark.sql.catalyst.rules.Rule;

/**
 * Moves tensor expressions into {@link TensorProject} nodes, and marks those that cannot move. It
 * runs after the optimiser's own rules, which do not know that node. It also prepares Spark's own
 * Parquet reader and writer for wide rows.
 */
public final class TensorRule extends Rule<LogicalPlan> {
  @Override
  public LogicalPlan apply(LogicalPlan plan) {
    // A subquery may yet become a join, or be merged with another. Those that remain are reached
    // from the query that holds them.
    return plan instanceof Subquery ? plan : ParquetWrites.apply(rewrite(plan));
  }

  private static LogicalPlan rewrite(LogicalPlan original) {
    LogicalPlan plan = moveCalls(original);
    return plan.fastEquals(original) ? original : DynamicPruning.copyBuildSides(plan);
  }

  private static LogicalPlan moveCalls(LogicalPlan original) {
    LogicalPlan plan = ParquetScans.fitted(rewriteSubqueries(original));
    boolean done =
        plan.exists(
            node ->
                node instanceof TensorProject
                    || node instanceof TensorPartials
                    || holds(node, RowByRow.class));
    if (done) {
      return plan;
    }
    if (plan.exists(node -> rewrites(node) && holds(node, TensorCall.class))) {
      LogicalPlan uncast = Inlining.withoutCasts(plan);
      plan = Inlining.apply(ConstantPropagation.apply(uncast));
      // Those two passes leave columns that nothing reads.
      plan =
          plan.fastEquals(uncast)
              ? uncast
              : CollapseProject.apply(ColumnPruning.apply(plan), false);
      plan = Trimming.apply(Lifting.apply(Simplifying.apply(plan)));
      plan = Declining.apply(plan);
    }
    return Aggregating.apply(plan);
  }

  /** Commands and scans hand their expressions to code that expects them as they were written. */
  static boolean rewrites(LogicalPlan node) {
    return !(node instanceof Command) && node.children().nonEmpty();
  }

  static boolean holds(LogicalPlan node, Class<? extends Expression> kind) {
    return node.expressions().exists(expression -> expression.exists(kind::isInstance));
  }

  private static LogicalPlan rewriteSubqueries(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(TensorRule::rewriteSubqueries);
    return rewrites(node) && holds(node, SubqueryExpression.class)
        ? node.mapExpressions(TensorRule::rewriteSubqueriesIn)
        : node;
  }

  private static Expression rewriteSubqueriesIn(Expression expression) {
    Expression mapped = expression.mapChildren(TensorRule::rewriteSubqueriesIn);
    return mapped instanceof SubqueryExpression subquery
        ? subquery.withNewPlan(rewrite(subquery.plan()))
        : mapped;
  }
}
