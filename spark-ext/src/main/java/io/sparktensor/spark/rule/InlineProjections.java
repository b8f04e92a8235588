package io.sparktensor.spark.rule;

import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.expression.TryTensor;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.shim.Scala;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.types.DataType;

/**
 * Writes out the calls in users' SQL functions as one chain. Spark leaves a cast around each
 * parameter and result, and a projection of the parameters if one of them is used twice.
 */
final class InlineProjections {
  /** Spark's mark on the column that holds a parameter. */
  private static final String PARAMETER = "__funcInputAlias";

  /** Nested functions that each use a parameter twice double the chain, so there is a limit. */
  private static final int MAX_NODES = 400;

  private final ColumnDefinitions parameters;

  private InlineProjections(Project lower) {
    parameters =
        ColumnDefinitions.of(
            lower.projectList(),
            alias -> alias.metadata().contains(PARAMETER) && alias.deterministic());
  }

  /** Drops the casts of tensors and results that only allow more fields to be NULL. */
  static Expression withoutCast(Expression expression) {
    return expression instanceof Cast cast
            && DataType.equalsIgnoreNullability(cast.child().dataType(), cast.dataType())
            && (TensorSchema.isTensor(cast.dataType()) || Expressions.hasCall(cast))
        ? cast.child()
        : expression;
  }

  /** Puts each parameter where it is used. Its column stays, to be pruned. */
  static LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(InlineProjections::apply);
    if (!(node instanceof Project || node instanceof Aggregate)
        || !(node.children().head() instanceof Project lower)) {
      return node;
    }
    InlineProjections inlining = new InlineProjections(lower);
    LogicalPlan upper =
        node.mapExpressions(
            column ->
                node instanceof Project ? inlining.limited(column) : inlining.inAggregates(column));
    AttributeSet missing = upper.missingInput();
    List<NamedExpression> columns = Scala.list(lower.projectList());
    columns.addAll(Scala.list(missing.toSeq()));
    return upper.withNewChildren(Scala.seq(List.of(Expressions.project(columns, lower.child()))));
  }

  /** Outside its aggregate functions, a column may read only what is grouped by. */
  private Expression inAggregates(Expression expression) {
    return expression instanceof AggregateExpression
        ? limited(expression)
        : expression.mapChildren(this::inAggregates);
  }

  private Expression limited(Expression expression) {
    Expression inlined = substitute(expression, false);
    return Expressions.nodes(inlined) > MAX_NODES ? expression : inlined;
  }

  /** A guarded call runs row by row, so its parameters are better left in a batch below. */
  private Expression substitute(Expression expression, boolean inCall) {
    if (expression instanceof Attribute) {
      return inCall ? parameters.resolve(expression) : expression;
    }
    if (expression instanceof TryTensor) {
      // The arguments were written inside try_tensor, so they must fail there too.
      return parameters.substitute(expression);
    }
    boolean isArgument = inCall || expression instanceof TensorCall;
    return Expressions.mapGuarded(
        expression, (child, guard) -> guard == null ? substitute(child, isArgument) : child);
  }
}
