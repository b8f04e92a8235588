package io.sparktensor.spark.install;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.exec.NearestExec;
import io.sparktensor.spark.expression.AnalysisErrors;
import io.sparktensor.spark.row.input.SqlNumbers;
import io.sparktensor.spark.rule.NearestQuery;
import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.Internals;
import io.sparktensor.spark.shim.Release;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.TableFunctionRegistry;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.expressions.FunctionTableSubqueryArgumentExpression;
import org.apache.spark.sql.catalyst.expressions.NamedArgumentExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.jspecify.annotations.Nullable;

/**
 * The table function {@code tensor_nearest}. Its sides are {@code TABLE} arguments, which Spark
 * resolves in the query's own scope.
 */
final class NearestTable extends Bases.ForBuilder<LogicalPlan> {
  private static final List<String> PARAMETERS =
      List.of(
          "queries",
          "stored",
          "query_column",
          "stored_column",
          "k",
          "metric",
          "equal_on",
          "differ_on",
          "threshold");
  private static final String SIGNATURE =
      NearestExec.NAME
          + "(TABLE(queries), TABLE(stored), query_column [, stored_column [, k=10 [, metric='cosine' [, equal_on [, differ_on [, threshold]]]]]])";

  private NearestTable() {}

  static void addTo(TableFunctionRegistry registry) {
    FunctionIdentifier name = Release.functionName(NearestExec.NAME);
    if (!registry.functionExists(name)) {
      String usage =
          SIGNATURE + " - Gives the exact k nearest rows of stored, for each row of queries.";
      registry.registerFunction(
          name,
          new ExpressionInfo(
              NearestTable.class.getName(),
              null,
              NearestExec.NAME,
              usage,
              "",
              "",
              "",
              "",
              "",
              "",
              ""),
          new NearestTable());
    }
  }

  @Override
  protected LogicalPlan call(List<Expression> arguments) {
    try {
      Map<String, Expression> given = byName(arguments);
      String column = required(given, "query_column");
      String k = constant(given, "k", SqlNumbers::isInteger, "an integer");
      String threshold = constant(given, "threshold", NumericType.class::isInstance, "a number");
      NearestQuery query =
          new NearestQuery(
              column,
              Objects.requireNonNullElse(text(given, "stored_column"), column),
              k == null ? 10 : Long.parseLong(k),
              Objects.requireNonNullElse(text(given, "metric"), "cosine"),
              text(given, "equal_on"),
              text(given, "differ_on"),
              threshold == null ? null : Double.valueOf(threshold));
      return query.of(table(given, "queries"), table(given, "stored"));
    } catch (TensorException e) {
      throw AnalysisErrors.raise(e.in(NearestExec.NAME));
    }
  }

  /** A NULL stands for an argument that is left out. */
  private static Map<String, Expression> byName(List<Expression> arguments) {
    Map<String, Expression> given = new HashMap<>();
    boolean afterNamed = false;
    for (Expression argument : arguments) {
      String name;
      Expression value = argument;
      if (argument instanceof NamedArgumentExpression named) {
        name = named.key().toLowerCase(Locale.ROOT);
        value = named.value();
        afterNamed = true;
      } else if (afterNamed || given.size() == PARAMETERS.size()) {
        throw new TensorException(
            "argument %s has no name, and follows a named one or the last of %s"
                .formatted(given.size() + 1, SIGNATURE));
      } else {
        name = PARAMETERS.get(given.size());
      }
      if (!PARAMETERS.contains(name) || given.put(name, value) != null) {
        throw new TensorException("%s is given twice, or is not in %s".formatted(name, SIGNATURE));
      }
    }
    given.values().removeIf(value -> value.foldable() && value.eval(InternalRow.empty()) == null);
    return given;
  }

  private static LogicalPlan table(Map<String, Expression> given, String name) {
    if (!(given.get(name) instanceof FunctionTableSubqueryArgumentExpression table)) {
      throw new TensorException(
          "%s must be given as TABLE(name) or TABLE(SELECT ...), in %s".formatted(name, SIGNATURE));
    }
    if (table.isCorrelated() || Internals.isPartitioned(table)) {
      throw new TensorException(
          "%s may neither be partitioned nor refer to an outer query; to search within groups, use equal_on"
              .formatted(name));
    }
    return table.plan();
  }

  private static String required(Map<String, Expression> given, String name) {
    String text = text(given, name);
    if (text == null) {
      throw new TensorException(name + " is missing from " + SIGNATURE);
    }
    return text;
  }

  private static @Nullable String text(Map<String, Expression> given, String name) {
    return constant(given, name, StringType.class::isInstance, "a name in quotes");
  }

  /** Returns an argument's value as text, or null if it is left out. */
  private static @Nullable String constant(
      Map<String, Expression> given, String name, Predicate<DataType> suits, String wanted) {
    Expression value = given.get(name);
    if (value != null && !value.foldable()) {
      throw new TensorException(
          "%s must be a constant; give a column by its name, in quotes".formatted(name));
    }
    if (value != null && !suits.test(value.dataType())) {
      throw new TensorException(
          "%s is %s; it must be %s, in %s".formatted(name, value.sql(), wanted, SIGNATURE));
    }
    return value == null ? null : value.eval(InternalRow.empty()).toString();
  }
}
