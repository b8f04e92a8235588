package io.sparktensor.spark.rule;

import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.shim.Internals;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.Iterator;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Generator;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.BaseEvalPython;
import org.apache.spark.sql.catalyst.plans.logical.Expand;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.catalyst.plans.logical.Generate;
import org.apache.spark.sql.catalyst.plans.logical.GlobalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LocalLimit;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Offset;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.catalyst.plans.logical.RepartitionByExpression;
import org.apache.spark.sql.catalyst.plans.logical.Sort;
import org.jspecify.annotations.Nullable;

/**
 * Moves each largest tensor expression into a {@link TensorProject} below the operator that holds
 * it. Every such node passes all its input on; {@link PruneProjections} then drops what nobody
 * reads.
 */
final class ExtractTensorCalls {
  private ExtractTensorCalls() {}

  /** Returns a plan with the same output. */
  static LogicalPlan apply(LogicalPlan plan) {
    LogicalPlan lifted = lift(plan, List.of()).plan();
    return lifted.output().size() == plan.output().size()
        ? lifted
        : Expressions.project(Scala.list(plan.output()), lifted);
  }

  /**
   * Lifts the calls below an operator. {@code above} are the predictions of the operators above it.
   */
  private static ExtractedCalls inputOf(LogicalPlan operator, List<TensorCall> above) {
    List<TensorCall> predictions = new ArrayList<>(above);
    for (Expression expression : Scala.list(operator.expressions())) {
      Expressions.find(expression, TensorCall.class)
          .filter(TensorCall::isPrediction)
          .forEach(predictions::add);
    }
    return lift(operator.children().head(), predictions).expecting(predictions);
  }

  private static ExtractedCalls lift(LogicalPlan plan, List<TensorCall> above) {
    if (plan instanceof Project project) {
      return project(project, inputOf(project, above));
    }
    if (plan instanceof Filter filter) {
      return SplitFilters.lift(filter, inputOf(filter, above));
    }
    if (plan instanceof Sort
        || plan instanceof RepartitionByExpression
        || plan instanceof BaseEvalPython) {
      ExtractedCalls input = inputOf(plan, above);
      LogicalPlan rewritten = liftAll(plan, input);
      return input.under(child -> withChild(rewritten, child));
    }
    if (plan instanceof Aggregate aggregate) {
      return aggregate(aggregate);
    }
    if (plan instanceof Expand expand) {
      return consume(expand, inputOf(expand, List.of()));
    }
    if (plan instanceof Generate generate
        && Expressions.hasCall((Expression) generate.generator())) {
      return generate(generate);
    }
    ExtractedCalls topN = plan instanceof GlobalLimit limit ? topN(limit) : null;
    // Spark has already moved a window's inputs into a projection below it.
    return topN != null ? topN : new ExtractedCalls(plan.mapChildren(ExtractTensorCalls::apply));
  }

  private static ExtractedCalls project(Project project, ExtractedCalls input) {
    List<Expression> columns = input.lift(Expressions.unnamed(project.projectList()));
    return input.project(Expressions.named(columns));
  }

  /** For an operator whose output does not depend on which columns its input has. */
  private static ExtractedCalls consume(LogicalPlan operator, ExtractedCalls input) {
    LogicalPlan rewritten = liftAll(operator, input);
    return new ExtractedCalls(withChild(rewritten, input.plan()));
  }

  private static LogicalPlan liftAll(LogicalPlan operator, ExtractedCalls input) {
    Iterator<Expression> rewritten = input.lift(Scala.list(operator.expressions())).iterator();
    return operator.mapExpressions(expression -> rewritten.next());
  }

  private static LogicalPlan withChild(LogicalPlan operator, LogicalPlan child) {
    return operator.withNewChildren(Scala.seq(List.of(child)));
  }

  /** Calls on a group's results go above the aggregate, and calls on its rows below. */
  private static ExtractedCalls aggregate(Aggregate aggregate) {
    List<Expression> keys = Scala.list(aggregate.groupingExpressions());
    List<Expression> columns = Expressions.unnamed(aggregate.aggregateExpressions());
    if (columns.stream().noneMatch(column -> callsOnGroup(column, keys))) {
      return consume(aggregate, inputOf(aggregate, List.of()));
    }
    List<NamedExpression> below = new ArrayList<>();
    List<NamedExpression> above = new ArrayList<>();
    for (Expression column : columns) {
      if (callsOnGroup(column, keys)) {
        above.add((NamedExpression) column.mapChildren(part -> pushBelow(part, keys, below)));
      } else {
        below.add((NamedExpression) column);
        above.add(((NamedExpression) column).toAttribute());
      }
    }
    Aggregate groups = Internals.withColumns(aggregate, Scala.seq(below));
    return project(
        Expressions.project(above, groups), consume(groups, inputOf(aggregate, List.of())));
  }

  private static boolean isGroupValue(Expression expression, List<Expression> keys) {
    return expression instanceof AggregateExpression
        || (!expression.foldable() && keys.stream().anyMatch(expression::semanticEquals));
  }

  private static boolean callsOnGroup(Expression expression, List<Expression> keys) {
    return !isGroupValue(expression, keys)
        && (expression instanceof TensorCall
            || expression.children().exists(child -> callsOnGroup(child, keys)));
  }

  private static Expression pushBelow(
      Expression expression, List<Expression> keys, List<NamedExpression> below) {
    return isGroupValue(expression, keys)
        ? Expressions.columnFor(expression, "_group", below)
        : expression.mapChildren(child -> pushBelow(child, keys, below));
  }

  private static ExtractedCalls generate(Generate generate) {
    ExtractedCalls input = inputOf(generate, List.of());
    Expression generator = input.lift(List.of((Expression) generate.generator())).get(0);
    List<Attribute> columns = Scala.list(generate.requiredChildOutput());
    List<Object> dropped = new ArrayList<>();
    for (Attribute column : Scala.list(input.plan().output())) {
      if (generator.references().contains(column)
          && columns.stream().noneMatch(column::semanticEquals)) {
        dropped.add(columns.size());
        columns.add(column);
      }
    }
    return new ExtractedCalls(
        new Generate(
            (Generator) generator,
            Scala.seq(dropped),
            generate.outer(),
            generate.qualifier(),
            generate.generatorOutput(),
            Expressions.project(columns, input.plan())));
  }

  /**
   * Spark plans a limit over a projection over a sort as a top-N, and would sort everything if our
   * node stood between them. So the projection goes above the limit, where it also sees few rows.
   */
  private static @Nullable ExtractedCalls topN(GlobalLimit limit) {
    Deque<LogicalPlan> limits = new ArrayDeque<>(List.of(limit));
    LogicalPlan below = limit.child();
    while (below instanceof LocalLimit || below instanceof Offset) {
      limits.push(below);
      below = below.children().head();
    }
    if (!(below instanceof Project project
        && project.child() instanceof Sort sort
        && sort.global()
        && project.expressions().exists(Expressions::hasCall))) {
      return null;
    }
    ExtractedCalls input = lift(sort, List.of());
    for (LogicalPlan operator : limits) {
      input.under(child -> withChild(operator, child));
    }
    return project(project, input);
  }
}
