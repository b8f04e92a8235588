package io.sparktensor.spark.expression;

import io.sparktensor.spark.shim.Internals;
import io.sparktensor.spark.shim.Scala;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.EqualNullSafe;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.If;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.LeafExpression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.codegen.CodegenFallback;
import org.apache.spark.sql.internal.SQLConf;

/** Keeps the guards of a condition that our operators take out of Spark's generated code. */
public final class Guards {
  private Guards() {}

  /**
   * Returns a condition that is evaluated as generated code would: term by term, until one is false
   * or NULL. Elsewhere Spark computes any repeated part up front, so that {@code n <> 0 AND total /
   * n BETWEEN 1 AND 5} divides by zero.
   */
  public static Expression asGenerated(Expression condition) {
    boolean generated =
        SQLConf.get().wholeStageEnabled()
            && !condition.exists(
                part -> part instanceof CodegenFallback && !(part instanceof LeafExpression));
    if (!generated
        || (condition instanceof If done && done.predicate().equals(Literal.TrueLiteral()))) {
      return condition;
    }
    Expression terms =
        inOrder(condition).stream()
            .<Expression>map(term -> new EqualNullSafe(term, Literal.TrueLiteral()))
            .reduce(And::new)
            .orElseThrow();
    // Spark computes no part of a branch ahead.
    return new If(Literal.TrueLiteral(), terms, Literal.FalseLiteral());
  }

  /** Generated code checks a column for NULL just before its first use, and other values last. */
  private static Set<Expression> inOrder(Expression condition) {
    List<Expression> terms = Expressions.terms(condition);
    List<Expression> nullChecks = terms.stream().filter(Guards::isNullCheck).toList();
    terms.removeIf(Guards::isNullCheck);
    List<Expression> checked =
        nullChecks.stream()
            .flatMap(check -> Scala.list(check.collectLeaves()).stream())
            .filter(Attribute.class::isInstance)
            .toList();
    Set<Expression> ordered = new LinkedHashSet<>();
    for (Expression term : terms) {
      checked.stream()
          .filter(column -> term.exists(column::equals))
          .map(IsNotNull::new)
          .forEach(ordered::add);
      ordered.add(term);
    }
    ordered.addAll(nullChecks);
    return ordered;
  }

  private static boolean isNullCheck(Expression term) {
    return term instanceof IsNotNull check
        && !check.child().exists(part -> !Internals.isNullIntolerant(part));
  }
}
