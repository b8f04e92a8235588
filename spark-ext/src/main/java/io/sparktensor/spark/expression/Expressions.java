package io.sparktensor.spark.expression;

import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.AtLeastNNonNulls;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.AttributeSet;
import org.apache.spark.sql.catalyst.expressions.ConditionalExpression;
import org.apache.spark.sql.catalyst.expressions.Elt;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.LambdaFunction;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.TryEval;
import org.apache.spark.sql.catalyst.expressions.aggregate.AggregateExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.plans.logical.Project;
import org.apache.spark.sql.execution.datasources.DataSourceStrategy;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.jspecify.annotations.Nullable;
import scala.Option;
import scala.collection.immutable.Seq;

/** Small operations on Catalyst's expressions and plans. */
public final class Expressions {
  private Expressions() {}

  public static Alias alias(Expression value, String name) {
    Seq<String> none = Scala.seq(List.of());
    return new Alias(value, name, NamedExpression.newExprId(), none, Option.empty(), none);
  }

  /**
   * Returns the column that computes a value, and adds it to {@code columns} if it is not there.
   */
  public static Attribute columnFor(Expression value, String name, List<? super Alias> columns) {
    for (Object column : columns) {
      if (column instanceof Alias alias && alias.child().semanticEquals(value)) {
        return alias.toAttribute();
      }
    }
    Alias added = alias(value, name);
    columns.add(added);
    return added.toAttribute();
  }

  /** Returns a column of the same name and id, with another value. */
  public static Alias redefined(NamedExpression column, Expression value) {
    return new Alias(
        value,
        column.name(),
        column.exprId(),
        column.qualifier(),
        Option.apply(column.metadata()),
        Scala.seq(List.of()));
  }

  public static Project project(List<? extends NamedExpression> columns, LogicalPlan child) {
    return new Project(Scala.seq(columns), child);
  }

  public static Expression rewriteUp(Expression expression, UnaryOperator<Expression> rewrite) {
    return rewrite.apply(expression.mapChildren(child -> rewriteUp(child, rewrite)));
  }

  public static int nodes(Expression expression) {
    return 1 + Scala.list(expression.children()).stream().mapToInt(Expressions::nodes).sum();
  }

  /** Returns the terms of an {@code AND} in the order written, in a list of the caller's own. */
  public static List<Expression> terms(Expression condition) {
    List<Expression> terms = new ArrayList<>();
    addTerms(condition, terms);
    return terms;
  }

  private static void addTerms(Expression condition, List<Expression> terms) {
    if (condition instanceof And and) {
      addTerms(and.left(), terms);
      addTerms(and.right(), terms);
    } else {
      terms.add(condition);
    }
  }

  public static boolean hasCall(Expression expression) {
    return expression.exists(part -> part instanceof TensorCall);
  }

  /** Scala's traits hide from Java that every named expression is an expression. */
  public static List<Expression> unnamed(scala.collection.Seq<NamedExpression> columns) {
    return Scala.list(columns).stream().map(Expression.class::cast).toList();
  }

  public static List<NamedExpression> named(List<Expression> columns) {
    return columns.stream().map(NamedExpression.class::cast).toList();
  }

  /** Rewrites each child, knowing what guards it: null if every row that gets here reaches it. */
  public static Expression mapGuarded(
      Expression parent, BiFunction<Expression, @Nullable String, Expression> rewrite) {
    List<Expression> children = Scala.list(parent.children());
    for (int index = 0; index < children.size(); index++) {
      children.set(index, rewrite.apply(children.get(index), guard(parent, index)));
    }
    return parent.withNewChildren(Scala.seq(children));
  }

  private static @Nullable String guard(Expression parent, int child) {
    if (parent instanceof LambdaFunction) {
      return "inside a lambda";
    }
    if (parent instanceof TryEval || parent instanceof TryTensor) {
      return "inside a try function";
    }
    if (parent instanceof AggregateExpression aggregate) {
      return child == 0 && aggregate.filter().isDefined() ? "guarded by FILTER" : null;
    }
    boolean stopsEarly =
        parent instanceof ConditionalExpression
            || parent instanceof And
            || parent instanceof Or
            || parent instanceof In
            || parent instanceof Elt
            || parent instanceof AtLeastNNonNulls;
    return stopsEarly && child > 0
        ? "guarded by " + parent.nodeName().replace("CaseWhen", "Case").toUpperCase(Locale.ROOT)
        : null;
  }

  /** Returns the parts of an expression that are of one class. */
  public static <T> Stream<T> find(Expression expression, Class<T> kind) {
    return Stream.concat(
        Stream.of(expression).filter(kind::isInstance).map(kind::cast),
        Scala.list(expression.children()).stream().flatMap(child -> find(child, kind)));
  }

  public static boolean holds(LogicalPlan node, Class<? extends Expression> kind) {
    return node.expressions().exists(expression -> expression.exists(kind::isInstance));
  }

  /**
   * Returns a plan without the columns that are not {@code read}. A scan reads all unless a
   * projection stands on it.
   */
  public static LogicalPlan pruned(LogicalPlan plan, AttributeSet read) {
    List<Attribute> used = Scala.list(plan.output());
    return used.removeIf(column -> !read.contains(column)) ? project(used, plan) : plan;
  }

  /** Returns what some terms of a filter say of a table's partition columns alone. */
  public static List<Expression> onPartitions(
      List<Expression> terms, LogicalPlan scan, HadoopFsRelation files) {
    List<Expression> partitions = new ArrayList<>(Scala.list(scan.output()));
    partitions.removeIf(
        column -> files.partitionSchema().getFieldIndex(((Attribute) column).name()).isEmpty());
    return Scala.list(
        DataSourceStrategy.getPushedDownFilters(Scala.seq(partitions), Scala.seq(terms)).toSeq());
  }
}
