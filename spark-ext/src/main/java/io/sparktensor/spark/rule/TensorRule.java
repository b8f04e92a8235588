package io.sparktensor.spark.rule;

import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.expression.RowByRow;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.expression.TryTensor;
import io.sparktensor.spark.expression.TryTensorBuilder;
import io.sparktensor.spark.source.PushOriginFilters;
import io.sparktensor.spark.widerows.WideRows;
import java.util.function.UnaryOperator;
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
    return plan instanceof Subquery ? plan : rewrite(plan);
  }

  private static LogicalPlan rewrite(LogicalPlan original) {
    LogicalPlan plan = moveCalls(original);
    return plan.fastEquals(original) ? original : RestoreDynamicPruning.copyBuildSides(plan);
  }

  private static LogicalPlan moveCalls(LogicalPlan original) {
    LogicalPlan plan =
        PushOriginFilters.apply(WideRows.fitParquet(rewriteUp(original, TensorRule::inSubquery)));
    boolean done =
        plan.exists(
            node -> node instanceof TensorProject || Expressions.holds(node, RowByRow.class));
    if (done) {
      return plan;
    }
    if (plan.exists(node -> rewrites(node) && Expressions.holds(node, TensorCall.class))) {
      LogicalPlan uncast = rewriteUp(plan, InlineProjections::withoutCast);
      plan = InlineProjections.apply(PropagateConstants.apply(uncast));
      // Those two passes leave columns that nothing reads.
      plan =
          plan.fastEquals(uncast)
              ? uncast
              : CollapseProject.apply(ColumnPruning.apply(plan), false);
      plan =
          PruneProjections.apply(ExtractTensorCalls.apply(rewriteUp(plan, TensorRule::simplify)));
      plan = MarkRowByRowCalls.apply(plan);
    }
    return PushDownTensorAggregates.apply(plan);
  }

  /** Commands and scans hand their expressions to code that expects them as they were written. */
  static boolean rewrites(LogicalPlan node) {
    return !(node instanceof Command) && node.children().nonEmpty();
  }

  /** Rewrites every expression that the rule may touch, from the leaves up. */
  private static LogicalPlan rewriteUp(LogicalPlan plan, UnaryOperator<Expression> rewrite) {
    LogicalPlan node = plan.mapChildren(child -> rewriteUp(child, rewrite));
    return rewrites(node)
        ? node.mapExpressions(expression -> Expressions.rewriteUp(expression, rewrite))
        : node;
  }

  private static Expression inSubquery(Expression expression) {
    return expression instanceof SubqueryExpression subquery
        ? subquery.withNewPlan(rewrite(subquery.plan()))
        : expression;
  }

  /**
   * Takes away what stands between calls that could fuse, now that the optimiser has brought them
   * together.
   */
  private static Expression simplify(Expression expression) {
    return expression instanceof TryTensor
        ? TryTensorBuilder.of(expression.children().head())
        : TensorCall.asPart(expression);
  }
}
