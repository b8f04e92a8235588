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
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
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
    Seq<NamedExpression> lower =
        input instanceof TensorProject calls
            ? calls.columns()
            : input instanceof Project project ? Scala.immutable(project.projectList()) : null;
    if (lower != null && canAbsorb(lower, merging.references())) {
      ColumnDefinitions definitions = ColumnDefinitions.of(lower, all -> true);
      states.replaceAll(column -> (Alias) definitions.substitute(column));
      columns = Scala.list(lower);
      input = input.children().head();
    }
    Map<Long, NamedExpression> needed = new LinkedHashMap<>();
    addColumns(columns, keys, needed);
    Grouping grouping = new Grouping(needed.size(), states.size(), others);
    addColumns(columns, merging.references(), needed);
    List<NamedExpression> all = new ArrayList<>(needed.values());
    all.addAll(states);
    input = Expressions.pruned(input, Expressions.project(all, input).references());
    return merging.withNewChildren(
        Scala.seq(List.of(new TensorProject(Scala.seq(all), grouping, input))));
  }

  /**
   * Rows keep their order only among keys of equal bytes, and an aggregate such as {@code first}
   * would see the difference.
   */
  private static boolean hasCollatedKey(Aggregate aggregate) {
    return aggregate.groupingExpressions().exists(key -> Internals.isCollated(key.dataType()));
  }

  private static void addColumns(
      List<NamedExpression> columns, AttributeSet wanted, Map<Long, NamedExpression> needed) {
    columns.stream()
        .filter(wanted::contains)
        .forEach(column -> needed.putIfAbsent(column.exprId().id(), column));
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
   *
   * @param passing the columns that Spark's own aggregation reads
   */
  private boolean canAbsorb(Seq<NamedExpression> columns, AttributeSet passing) {
    for (NamedExpression column : Scala.list(columns)) {
      if (!(column instanceof Alias alias) || alias.child() instanceof Attribute) {
        continue;
      }
      List<Expression> readers =
          states.stream()
              .map(Alias::child)
              .filter(aggregate -> aggregate.references().contains(alias))
              .toList();
      boolean isArgument =
          TensorCall.givesTensor(alias.child())
              && !passing.contains(alias)
              && readers.stream()
                  .allMatch(aggregate -> aggregate.children().head() instanceof Attribute);
      boolean isKey = readers.isEmpty() && !(alias.child() instanceof TensorCall);
      if (!alias.deterministic() || !(isArgument || isKey)) {
        return false;
      }
    }
    return true;
  }
}
