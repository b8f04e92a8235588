package io.sparktensor.spark.rule;

import io.sparktensor.spark.exec.Grouping;
import io.sparktensor.spark.expression.DeclaredAggregate;
import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.expression.Guards;
import io.sparktensor.spark.expression.StatisticAggregate;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.shim.Internals;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Seq;

/**
 * Puts a {@link TensorProject} of partial states below each aggregation of tensors, and leaves
 * Spark to merge the states. A {@code DISTINCT} aggregate, or one with a setting that varies, still
 * takes the rows.
 */
final class PushDownTensorAggregates {
  private final List<Alias> states = new ArrayList<>();
  private boolean others;

  private PushDownTensorAggregates() {}

  static LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(PushDownTensorAggregates::apply);
    if (node instanceof Aggregate && Expressions.holds(node, DeclaredAggregate.class)) {
      node = node.mapExpressions(PushDownTensorAggregates::keepGuards);
    }
    return node instanceof Aggregate aggregate
            && aggregate.expressions().forall(Expression::deterministic)
        ? new PushDownTensorAggregates().rewrite(aggregate)
        : node;
  }

  /** Spark generates no code for an aggregation that has one of our functions. */
  private static Expression keepGuards(Expression expression) {
    return expression instanceof AggregateExpression call && call.filter().isDefined()
        ? new AggregateExpression(
            call.aggregateFunction(),
            call.mode(),
            call.isDistinct(),
            call.filter().map(Guards::asGenerated),
            call.resultId())
        : expression.mapChildren(PushDownTensorAggregates::keepGuards);
  }

  private LogicalPlan rewrite(Aggregate original) {
    LogicalPlan merging = original.mapExpressions(this::takeStates);
    if (states.isEmpty() || (others && hasCollatedKey(original))) {
      return original;
    }
    LogicalPlan input = original.child();
    AttributeSet keys = AttributeSet.apply(original.groupingExpressions());
    List<NamedExpression> columns = new ArrayList<>(Scala.list(input.output()));
    columns.removeIf(column -> !keys.contains(column) && !merging.references().contains(column));
    columns.sort(Comparator.comparing(column -> !keys.contains(column)));
    Grouping grouping =
        new Grouping((int) columns.stream().filter(keys::contains).count(), states.size(), others);
    columns.addAll(states);
    for (var lower = projected(input);
        lower != null && canAbsorb(lower, columns);
        lower = projected(input)) {
      columns.replaceAll(ColumnDefinitions.of(lower, any -> true)::inColumn);
      input = input.children().head();
    }
    input = Expressions.pruned(input, Expressions.project(columns, input).references());
    return merging.withNewChildren(
        Scala.seq(List.of(new TensorProject(Scala.seq(columns), grouping, input))));
  }

  private static @Nullable Seq<NamedExpression> projected(LogicalPlan plan) {
    return plan instanceof TensorProject calls
        ? calls.columns()
        : plan instanceof Project project ? Scala.immutable(project.projectList()) : null;
  }

  /**
   * Rows keep their order only among keys of equal bytes, and an aggregate such as {@code first}
   * would see the difference.
   */
  private static boolean hasCollatedKey(Aggregate aggregate) {
    return aggregate.groupingExpressions().exists(key -> Internals.isCollated(key.dataType()));
  }

  private Expression takeStates(Expression expression) {
    if (!(expression instanceof AggregateExpression call)) {
      return expression.mapChildren(this::takeStates);
    }
    if (call.isDistinct()
        || !(call.aggregateFunction() instanceof StatisticAggregate function)
        || function.constantStatistic() == null) {
      others = true;
      return call;
    }
    List<Expression> arguments = Scala.list(function.children());
    if (call.filter().isDefined()) {
      Expression tensor = arguments.get(0);
      arguments.set(0, new If(call.filter().get(), tensor, new Literal(null, tensor.dataType())));
    }
    Attribute column =
        Expressions.columnFor(function.givingStates(Scala.seq(arguments)), "_states", states);
    return new AggregateExpression(
        function.merging(column), call.mode(), false, Option.empty(), call.resultId());
  }

  /**
   * A projection would copy each tensor that it passes, and download each one that it computes. It
   * stays if it computes something that would then be computed twice, or row by row.
   */
  private static boolean canAbsorb(Seq<NamedExpression> lower, List<NamedExpression> columns) {
    for (NamedExpression column : Scala.list(lower)) {
      if (!(column instanceof Alias alias) || alias.child() instanceof Attribute) {
        continue;
      }
      Stream<Expression> readers =
          columns.stream()
              .map(Expression.class::cast)
              .filter(reader -> reader.references().contains(alias));
      boolean fits =
          alias.child() instanceof TensorCall
              ? TensorCall.givesTensor(alias.child())
                  && readers.allMatch(PushDownTensorAggregates::foldsAColumn)
              : readers.allMatch(Attribute.class::isInstance);
      if (!fits || !alias.deterministic()) {
        return false;
      }
    }
    return true;
  }

  private static boolean foldsAColumn(Expression column) {
    return column instanceof Alias alias
        && alias.child() instanceof StatisticAggregate fold
        && fold.children().head() instanceof Attribute;
  }
}
