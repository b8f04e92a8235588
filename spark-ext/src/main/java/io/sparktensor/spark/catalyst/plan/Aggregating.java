package io.sparktensor.spark.catalyst.plan;

import io.sparktensor.spark.catalyst.expression.DeclaredAggregate;
import io.sparktensor.spark.catalyst.expression.StatisticAggregate;
import io.sparktensor.spark.catalyst.interop.Scala;
import io.sparktensor.spark.catalyst.version.Internals;
import java.util.ArrayList;
import java.util.HashMap;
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
import org.apache.spark.sql.types.DataTypes;
import scala.Option;

/**
 * Puts a {@link TensorPartials} below each aggregation of tensors, and leaves Spark to merge the
 * states. A {@code DISTINCT} aggregate, or one with a setting that varies, still takes the rows.
 */
final class Aggregating {
  private final List<Expression> aggregates = new ArrayList<>();
  private final List<Attribute> states = new ArrayList<>();
  private boolean others;

  private Aggregating() {}

  static LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan node = plan.mapChildren(Aggregating::apply);
    if (node instanceof Aggregate && TensorRule.holds(node, DeclaredAggregate.class)) {
      node = node.mapExpressions(Aggregating::keepGuards);
    }
    return node instanceof Aggregate aggregate
            && aggregate.expressions().forall(Expression::deterministic)
        ? new Aggregating().rewrite(aggregate)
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
        : expression.mapChildren(Aggregating::keepGuards);
  }

  private LogicalPlan rewrite(Aggregate original) {
    LogicalPlan merging = original.mapExpressions(this::takeStates);
    if (aggregates.isEmpty() || (others && hasCollatedKey(original))) {
      return original;
    }
    LogicalPlan input = original.child();
    AttributeSet keys = AttributeSet.apply(original.groupingExpressions());
    List<NamedExpression> columns = new ArrayList<>(Scala.list(input.output()));
    if (input instanceof Project project && canAbsorb(project)) {
      Map<Long, Expression> sources = sources(project);
      aggregates.replaceAll(aggregate -> substitute(aggregate, sources));
      columns = Scala.list(project.projectList());
      input = project.child();
    }
    Map<Long, NamedExpression> needed = new LinkedHashMap<>();
    addColumns(columns, keys, needed);
    TensorPartials.Grouping grouping = new TensorPartials.Grouping(needed.size(), others);
    addColumns(columns, merging.references(), needed);
    LogicalPlan partials =
        new TensorPartials(
            Scala.seq(List.copyOf(needed.values())),
            Scala.seq(aggregates),
            Scala.seq(states),
            grouping,
            input);
    // A scan reads every column unless a projection of Spark's own stands on it.
    List<Attribute> used = Scala.list(input.output());
    if (used.removeIf(column -> !partials.references().contains(column))) {
      input = Expressions.project(used, input);
    }
    return merging.withNewChildren(
        Scala.seq(List.of(partials.withNewChildren(Scala.seq(List.of(input))))));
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
    Attribute column = statesOf(function.withNewChildren(Scala.seq(arguments)));
    return new AggregateExpression(
        function.merging(column), call.mode(), false, Option.empty(), call.resultId());
  }

  private Attribute statesOf(Expression aggregate) {
    for (int index = 0; index < aggregates.size(); index++) {
      if (aggregates.get(index).semanticEquals(aggregate)) {
        return states.get(index);
      }
    }
    aggregates.add(aggregate);
    states.add(Expressions.alias(new Literal(null, DataTypes.BinaryType), "_states").toAttribute());
    return states.get(states.size() - 1);
  }

  /**
   * A projection that computes keys would copy each tensor that it passes. One that computes the
   * tensors stays, so that none is computed twice.
   */
  private boolean canAbsorb(Project project) {
    AttributeSet read = AttributeSet.apply(Scala.seq(aggregates));
    return project.expressions().forall(Expression::deterministic)
        && Scala.list(project.projectList()).stream()
            .allMatch(
                column ->
                    !read.contains(column)
                        || !(column instanceof Alias alias)
                        || alias.child() instanceof Attribute);
  }

  private static Map<Long, Expression> sources(Project project) {
    Map<Long, Expression> sources = new HashMap<>();
    for (NamedExpression column : Scala.list(project.projectList())) {
      if (column instanceof Alias alias) {
        sources.put(alias.exprId().id(), alias.child());
      }
    }
    return sources;
  }

  private static Expression substitute(Expression expression, Map<Long, Expression> sources) {
    return expression instanceof Attribute column
        ? sources.getOrDefault(column.exprId().id(), column)
        : expression.mapChildren(child -> substitute(child, sources));
  }
}
