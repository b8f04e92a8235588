package io.sparktensor.spark.catalyst.plan;

import io.sparktensor.spark.catalyst.expression.RowByRow;
import io.sparktensor.spark.catalyst.expression.TensorCall;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;

/** Marks every call that was not lifted with the reason why. */
final class Declining {
  private int guarded;

  private Declining() {}

  static LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(Declining::apply);
    if (!TensorRule.rewrites(node)) {
      return node;
    }
    Declining marker = new Declining();
    String place = node instanceof Join ? "in a join condition" : "in " + node.nodeName();
    return node.mapExpressions(
        expression ->
            node instanceof TensorProject
                    && expression instanceof Alias column
                    && column.child() instanceof TensorCall
                ? column.mapChildren(call -> marker.markOperands(call, place, null))
                : marker.mark(expression, place, null));
  }

  private Expression mark(Expression expression, String place, @Nullable String guard) {
    if (expression instanceof RowByRow) {
      return expression;
    }
    if (expression instanceof TensorCall) {
      Expression call = markOperands(expression, place, guard);
      return guard == null ? new RowByRow(call, place, 0) : new RowByRow(call, guard, ++guarded);
    }
    return Expressions.mapGuarded(
        expression, (child, own) -> mark(child, place, guard == null ? own : guard));
  }

  private Expression markOperands(Expression call, String place, @Nullable String guard) {
    return call.mapChildren(
        argument ->
            ((TensorCall) call).absorbs(argument)
                ? markOperands(argument, place, guard)
                : mark(argument, place, guard));
  }
}
