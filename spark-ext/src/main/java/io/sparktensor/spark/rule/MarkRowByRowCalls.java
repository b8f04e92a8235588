package io.sparktensor.spark.rule;

import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.expression.RowByRow;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.shim.Scala;
import java.util.HashMap;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.EqualTo;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateFunction;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.jspecify.annotations.Nullable;

/**
 * Marks every call that was not lifted with the reason why. Spark plans distinct aggregates, {@code
 * NOT IN} and partition pruning by finding equal expressions, so the marks must keep those equal.
 */
final class MarkRowByRowCalls {
  /** The expressions that every row evaluates, as they were marked, by their canonical form. */
  private final Map<Expression, Expression> unguarded = new HashMap<>();

  private int guarded;

  private MarkRowByRowCalls() {}

  static LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(MarkRowByRowCalls::apply);
    if (!TensorRule.rewrites(node)) {
      return node;
    }
    MarkRowByRowCalls marker = new MarkRowByRowCalls();
    String place = node instanceof Join ? "in a join condition" : "in " + node.nodeName();
    if (node instanceof Join join) {
      Scala.list(join.expressions()).forEach(condition -> marker.markKeys(condition, join, place));
    }
    return node.mapExpressions(
        expression ->
            node instanceof TensorProject
                    && expression instanceof Alias column
                    && column.child() instanceof TensorCall
                ? column.mapChildren(call -> marker.markOperands(call, place, null))
                : marker.mark(expression, place, null));
  }

  /** Spark takes a join's keys out of its condition, so the terms before them guard nothing. */
  private void markKeys(Expression condition, Join join, String place) {
    for (Expression term : Expressions.terms(condition)) {
      if ((term instanceof EqualTo || term instanceof EqualNullSafe)
          && readsOnly(term, join.left())
          && readsOnly(term, join.right())) {
        mark(term, place, null);
      }
    }
  }

  /** Tells whether one operand of a comparison reads this side of a join and no other. */
  private static boolean readsOnly(Expression comparison, LogicalPlan side) {
    return Scala.list(comparison.children()).stream()
        .map(Expression::references)
        .anyMatch(columns -> !columns.isEmpty() && columns.subsetOf(side.outputSet()));
  }

  private Expression mark(Expression expression, String place, @Nullable String guard) {
    if (expression instanceof RowByRow || !Expressions.hasCall(expression)) {
      return expression;
    }
    Expression known = unguarded.get(expression.canonicalized());
    if (known != null) {
      return known;
    }
    Expression marked = markAnew(expression, place, guard);
    // Two aggregates that shared a function would share its buffer.
    if (guard == null
        && expression.deterministic()
        && !expression.exists(part -> part instanceof AggregateFunction)) {
      unguarded.put(expression.canonicalized(), marked);
    }
    return marked;
  }

  private Expression markAnew(Expression expression, String place, @Nullable String guard) {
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
