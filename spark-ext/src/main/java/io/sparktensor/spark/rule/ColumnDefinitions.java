package io.sparktensor.spark.rule;

import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.shim.Scala;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.expressions.Alias;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.ExprId;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;

/** What some columns stand for, so that an expression can be written in terms of a lower plan. */
final class ColumnDefinitions {
  private final Map<ExprId, Expression> definitions = new HashMap<>();

  /** Takes the aliases among a projection's columns that pass a test. */
  static ColumnDefinitions of(
      scala.collection.Seq<NamedExpression> columns, Predicate<Alias> wanted) {
    ColumnDefinitions found = new ColumnDefinitions();
    for (NamedExpression column : Scala.list(columns)) {
      if (column instanceof Alias alias && wanted.test(alias)) {
        found.put(alias, alias.child());
      }
    }
    return found;
  }

  void put(NamedExpression column, Expression definition) {
    definitions.put(column.exprId(), definition);
  }

  void putAll(ColumnDefinitions others) {
    definitions.putAll(others.definitions);
  }

  boolean isEmpty() {
    return definitions.isEmpty();
  }

  /** Returns the definition of one of these columns, and any other expression as it is. */
  Expression resolve(Expression expression) {
    return expression instanceof Attribute column
        ? definitions.getOrDefault(column.exprId(), column)
        : expression;
  }

  /** Replaces these columns everywhere in an expression. */
  Expression substitute(Expression expression) {
    return expression instanceof Attribute
        ? resolve(expression)
        : expression.mapChildren(this::substitute);
  }

  /** As {@link #substitute}, for a column that keeps its name and id. */
  NamedExpression inColumn(NamedExpression column) {
    Expression value =
        substitute(column instanceof Alias alias ? alias.child() : (Expression) column);
    return value.equals(column) ? column : Expressions.redefined(column, value);
  }
}
