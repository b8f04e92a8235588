package io.sparktensor.spark.rule;

import io.sparktensor.spark.expression.Expressions;
import io.sparktensor.spark.shim.Scala;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import org.apache.spark.sql.catalyst.expressions.And;
import org.apache.spark.sql.catalyst.expressions.Attribute;
import org.apache.spark.sql.catalyst.expressions.BinaryComparison;
import org.apache.spark.sql.catalyst.expressions.Cast;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GetStructField;
import org.apache.spark.sql.catalyst.expressions.In;
import org.apache.spark.sql.catalyst.expressions.InSet;
import org.apache.spark.sql.catalyst.expressions.IsNotNull;
import org.apache.spark.sql.catalyst.expressions.IsNull;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.catalyst.expressions.Not;
import org.apache.spark.sql.catalyst.expressions.Or;
import org.apache.spark.sql.catalyst.expressions.StringPredicate;
import org.apache.spark.sql.catalyst.expressions.SubqueryExpression;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.execution.datasources.HadoopFsRelation;
import org.apache.spark.sql.execution.datasources.LogicalRelation;

/**
 * Lifts calls out of a filter. It is cut before each term of its {@code AND} that computes
 * something new, so that a call sees only the rows which the terms before it let through.
 */
final class SplitFilters {
  private SplitFilters() {}

  static ExtractedCalls lift(Filter filter, ExtractedCalls input) {
    if (!Expressions.hasCall(filter.condition())) {
      return input.under(child -> filter.withNewChildren(Scala.seq(List.of(child))));
    }
    List<Expression> pending = new ArrayList<>();
    List<Expression> pruning = onPartitions(filter);
    for (Expression term : inOrder(filter, pruning)) {
      if (pruning.contains(term)) {
        // Spark evaluates this for each partition, and never for a row.
        pending.add(term);
        continue;
      }
      if (input.lacks(term)) {
        apply(pending, input);
      }
      pending.add(input.lift(List.of(term)).get(0));
    }
    apply(pending, input);
    return input;
  }

  private static void apply(List<Expression> terms, ExtractedCalls input) {
    terms.stream()
        .reduce(And::new)
        .ifPresent(condition -> input.under(child -> new Filter(condition, child)));
    terms.clear();
  }

  /**
   * Terms that need no guard go before the calls: only next to the scan do they prune partitions
   * and pages.
   */
  private static List<Expression> inOrder(Filter filter, List<Expression> pruning) {
    List<Expression> terms = Expressions.terms(filter.condition());
    if (filter.condition().deterministic()) {
      int beforeCalls = (int) terms.stream().takeWhile(term -> !Expressions.hasCall(term)).count();
      terms
          .subList(beforeCalls, terms.size())
          .sort(Comparator.comparing(term -> !cannotFail(term)));

      terms.removeIf(term -> pruning.stream().anyMatch(term::semanticEquals));
      terms.addAll(0, pruning);
    }
    return terms;
  }

  private static boolean cannotFail(Expression expression) {
    boolean safe =
        expression instanceof Attribute
            || expression instanceof Literal
            || expression instanceof GetStructField
            || expression instanceof BinaryComparison
            || expression instanceof StringPredicate
            || expression instanceof In
            || expression instanceof InSet
            || expression instanceof IsNull
            || expression instanceof IsNotNull
            || expression instanceof Not
            || expression instanceof And
            || expression instanceof Or
            || expression instanceof SubqueryExpression
            || (expression instanceof Cast cast
                && Cast.canUpCast(cast.child().dataType(), cast.dataType()));
    return safe && expression.children().forall(SplitFilters::cannotFail);
  }

  /**
   * Returns what the terms say of partition columns alone, also inside an {@code OR}. Spark applies
   * that before all else, wherever it was written.
   */
  private static List<Expression> onPartitions(Filter filter) {
    if (!(filter.condition().deterministic()
        && filter.child() instanceof LogicalRelation table
        && table.relation() instanceof HadoopFsRelation files)) {
      return List.of();
    }
    List<Expression> terms = Expressions.terms(filter.condition());
    return Expressions.onPartitions(terms, table, files).stream()
        .filter(term -> !Expressions.hasCall(term) || terms.contains(term))
        .toList();
  }
}
