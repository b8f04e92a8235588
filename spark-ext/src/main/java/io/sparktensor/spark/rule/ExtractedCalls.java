package io.sparktensor.spark.rule;

import io.sparktensor.spark.expression.Constants;
import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;

/**
 * A plan, and the calls whose results it offers as extra columns. Lifting a call out of an
 * expression adds to both, and leaves a reference to the column in its place.
 */
final class ExtractedCalls {
  private final Map<Expression, Attribute> results = new HashMap<>();
  private List<TensorCall> laterPredictions = List.of();
  private LogicalPlan plan;

  ExtractedCalls(LogicalPlan plan) {
    this.plan = plan;
  }

  LogicalPlan plan() {
    return plan;
  }

  /** Says which predictions are still to come, so that a model's run can serve them too. */
  ExtractedCalls expecting(List<TensorCall> predictions) {
    laterPredictions = predictions;
    return this;
  }

  /** Puts an operator that passes all its input's columns on top of the plan. */
  ExtractedCalls under(UnaryOperator<LogicalPlan> operator) {
    plan = operator.apply(plan);
    return this;
  }

  /** Puts a projection on top of the plan, which offers the results after its own columns. */
  ExtractedCalls project(List<NamedExpression> own) {
    List<NamedExpression> columns = new ArrayList<>(own);
    AttributeSet offered = AttributeSet.apply(Scala.<Expression>seq(List.copyOf(results.values())));
    Scala.list(plan.output()).stream().filter(offered::contains).forEach(columns::add);
    return under(child -> Expressions.project(columns, child));
  }

  /** Tells whether {@link #lift} would have to compute something new. */
  boolean lacks(Expression expression) {
    ExtractedCalls trial = new ExtractedCalls(plan);
    trial.results.putAll(results);
    List<Alias> lifted = new ArrayList<>();
    trial.lift(expression, lifted);
    return !lifted.isEmpty();
  }

  /** Computes the unguarded calls of expressions that are evaluated for every row of the plan. */
  List<Expression> lift(List<Expression> expressions) {
    List<Alias> lifted = new ArrayList<>();
    List<Expression> rewritten = new ArrayList<>();
    for (Expression expression : expressions) {
      rewritten.add(lift(expression, lifted));
    }
    compute(lifted);
    rewritten.replaceAll(this::reuse);
    return rewritten;
  }

  private Expression lift(Expression expression, List<Alias> lifted) {
    if (!(expression instanceof TensorCall written)) {
      return Expressions.mapGuarded(
          expression, (child, guard) -> guard == null ? lift(child, lifted) : child);
    }
    Attribute known = results.get(expression.canonicalized());
    if (known != null) {
      return known;
    }
    Expression call = liftOperands(expression, lifted);
    Alias result = Expressions.alias(call, "_" + call.prettyName());
    lifted.add(result);
    if (expression.deterministic()) {
      results.put(expression.canonicalized(), result.toAttribute());
      for (TensorCall later : laterPredictions) {
        if (TensorCall.isPrediction(expression)
            && later.sharesRunWith(written)
            && later.references().subsetOf(expression.references())) {
          lift(later, lifted);
        }
      }
    }
    return result.toAttribute();
  }

  /** Keeps nested calls fused, unless the plan has their result, and lifts those SQL separates. */
  private Expression liftOperands(Expression call, List<Alias> lifted) {
    return call.mapChildren(
        argument -> {
          if (!((TensorCall) call).absorbs(argument) || isCostly(argument)) {
            return lift(argument, lifted);
          }
          Attribute known = results.get(argument.canonicalized());
          boolean available = known != null && plan.outputSet().contains(known);
          return available ? Objects.requireNonNull(known) : liftOperands(argument, lifted);
        });
  }

  /**
   * Spark copies a decode or a prediction into each filter and column that uses it. As a column of
   * its own, it runs once. It is merged into its readers again where they all share an operator.
   */
  private static boolean isCostly(Expression argument) {
    return (TensorCall.isCodec(argument) || TensorCall.isPrediction(argument))
        && !Constants.isSameForEveryRow(argument);
  }

  /** A guarded call may read a result that was computed for every row anyway. */
  private Expression reuse(Expression expression) {
    Attribute known =
        expression instanceof TensorCall ? results.get(expression.canonicalized()) : null;
    return known != null ? known : expression.mapChildren(this::reuse);
  }

  /** Adds an operator for the calls that can run now, then one for those that waited for them. */
  private void compute(List<Alias> lifted) {
    List<Alias> waiting = lifted;
    while (!waiting.isEmpty()) {
      AttributeSet pending = AttributeSet.apply(Scala.<Expression>seq(attributes(waiting)));
      List<NamedExpression> columns = new ArrayList<>(Scala.list(plan.output()));
      List<Alias> later = new ArrayList<>();
      for (Alias result : waiting) {
        if (result.references().intersect(pending).isEmpty()) {
          columns.add(result);
        } else {
          later.add(result);
        }
      }
      plan = TensorProject.of(columns, plan);
      waiting = later;
    }
  }

  private static List<Attribute> attributes(List<Alias> aliases) {
    return aliases.stream().map(Alias::toAttribute).toList();
  }
}
