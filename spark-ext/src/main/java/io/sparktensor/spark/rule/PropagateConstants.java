package io.sparktensor.spark.rule;

import io.sparktensor.spark.expression.Constants;
import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.shim.Scala;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.InnerLike;
import org.apache.spark.sql.catalyst.plans.LeftOuter$;
import org.apache.spark.sql.catalyst.plans.RightOuter$;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.Join;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionOperation;
import org.apache.spark.sql.catalyst.plans.logical.Sample;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.apache.spark.sql.catalyst.plans.logical.Window;

/**
 * Gives a call the constant itself where it reads a column that holds one, which would otherwise be
 * copied into every row. Spark does this only for what it can fold.
 */
final class PropagateConstants {
  /** Columns that each use the last one twice double the expression, so there is a limit. */
  private static final int MAX_NODES = 100;

  /** A plan, and those of its columns that are the same for every row. */
  private record Known(LogicalPlan plan, ColumnDefinitions constants) {}

  private PropagateConstants() {}

  static LogicalPlan apply(LogicalPlan plan) {
    return propagate(plan).plan();
  }

  private static Known propagate(LogicalPlan plan) {
    List<LogicalPlan> children = Scala.list(plan.children());
    ColumnDefinitions constants = new ColumnDefinitions();
    for (int index = 0; index < children.size(); index++) {
      Known child = propagate(children.get(index));
      children.set(index, child.plan());
      if (keepsValues(plan, index)) {
        constants.putAll(child.constants());
      }
    }
    LogicalPlan node = plan.withNewChildren(Scala.seq(children));
    if (!constants.isEmpty()) {
      node = node.mapExpressions(expression -> inCalls(expression, constants));
    }
    if (node instanceof Project project) {
      for (NamedExpression column : Scala.list(project.projectList())) {
        if (column instanceof Alias alias) {
          Expression value = constants.substitute(alias.child());
          // Each copy of a subquery that draws random numbers would draw its own.
          if (Expressions.nodes(value) <= MAX_NODES
              && value.deterministic()
              && Constants.isSameForEveryRow(value)) {
            constants.put(alias, value);
          }
        }
      }
    }
    return new Known(node, constants);
  }

  /** An outer join puts NULL in a side's columns, and a union mixes them with others. */
  private static boolean keepsValues(LogicalPlan plan, int child) {
    if (plan instanceof Join join) {
      return join.joinType() instanceof InnerLike
          || join.joinType().equals(child == 0 ? LeftOuter$.MODULE$ : RightOuter$.MODULE$);
    }
    return plan instanceof Project
        || plan instanceof Filter
        || plan instanceof Aggregate
        || plan instanceof Generate
        || plan instanceof Window
        || plan instanceof Sort
        || plan instanceof Sample
        || plan instanceof RepartitionOperation
        || plan instanceof GlobalLimit
        || plan instanceof LocalLimit;
  }

  private static Expression inCalls(Expression expression, ColumnDefinitions constants) {
    return expression instanceof TensorCall
        ? constants.substitute(expression)
        : expression.mapChildren(child -> inCalls(child, constants));
  }
}
