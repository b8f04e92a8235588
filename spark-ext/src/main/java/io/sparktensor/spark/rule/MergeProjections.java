package io.sparktensor.spark.rule;

import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.expression.TensorCall;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.jspecify.annotations.Nullable;

/**
 * Merges a projection into the {@link TensorProject} below it. That saves a copy of every tensor,
 * and fuses a chain that was written as several {@code withColumn} steps.
 */
final class MergeProjections {
  /**
   * Steps that each use the last result twice double the merged expression, so there is a limit.
   */
  private static final int MAX_NODES = 400;

  private final ColumnDefinitions lower;
  private final Set<ExprId> used = new HashSet<>();
  private boolean possible = true;

  private MergeProjections(TensorProject project) {
    lower = ColumnDefinitions.of(project.columns(), any -> true);
  }

  /** Returns the columns in terms of the lower node's input, or null if they must stay above it. */
  static @Nullable List<NamedExpression> merge(List<NamedExpression> columns, TensorProject lower) {
    MergeProjections merging = new MergeProjections(lower);
    List<NamedExpression> merged = columns.stream().map(merging::column).toList();
    return merging.possible ? merged : null;
  }

  private NamedExpression column(NamedExpression column) {
    Expression value = column instanceof Alias alias ? alias.child() : (Expression) column;
    Expression inlined = inline(value, true);
    if (inlined.fastEquals(value)) {
      return column;
    }
    if (value instanceof TensorCall && Expressions.nodes(inlined) > MAX_NODES) {
      possible = false;
    }
    return Expressions.redefined(column, inlined);
  }

  /** {@code batched} says that the expression is a whole column, or an argument of a fused call. */
  private Expression inline(Expression expression, boolean batched) {
    if (batched
        && expression instanceof GetStructField
        && lowered(expression) instanceof TensorCall) {
      return TensorCall.asPart(expression.mapChildren(call -> inline(call, true)));
    }
    if (!(expression instanceof Attribute attribute)) {
      return expression.mapChildren(
          child ->
              inline(
                  child,
                  batched
                      && expression instanceof TensorCall call
                      && call.absorbs(lowered(child))));
    }
    Expression value = lower.resolve(attribute);
    if (value.equals(attribute)) {
      return attribute;
    }
    boolean isCall = value instanceof TensorCall;
    boolean repeated = !used.add(attribute.exprId());
    boolean freeToRepeat =
        value.deterministic() && (isCall || value instanceof Attribute || value.foldable());
    if ((repeated && !freeToRepeat) || (!batched && (isCall || !value.deterministic()))) {
      possible = false;
    }
    return value;
  }

  /** Returns what a column of the lower node, or a field of one, stands for. */
  private Expression lowered(Expression expression) {
    return expression instanceof GetStructField
        ? TensorCall.asPart(expression.mapChildren(this::lowered))
        : lower.resolve(expression);
  }
}
