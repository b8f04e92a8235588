package io.sparktensor.spark.install;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.exec.NearestExec;
import io.sparktensor.spark.expression.AnalysisErrors;
import io.sparktensor.spark.row.input.SqlNumbers;
import io.sparktensor.spark.rule.NearestQuery;
import io.sparktensor.spark.shim.Bases;
import io.sparktensor.spark.shim.Release;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.FunctionIdentifier;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.analysis.TableFunctionRegistry;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.ExpressionInfo;
import org.apache.spark.sql.catalyst.expressions.NamedArgumentExpression;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StringType;
import org.jspecify.annotations.Nullable;

/** The table function {@code tensor_nearest}, over two tables or views that it is given by name. */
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
          + "(queries, stored, query_column [, stored_column [, k=10 [, metric='cosine' [, equal_on [, differ_on [, threshold]]]]]])";

  private NearestTable() {}

  static void addTo(TableFunctionRegistry registry) {
    FunctionIdentifier name = Release.functionName(NearestExec.NAME);
    if (!registry.functionExists(name)) {
      String usage =
          SIGNATURE
              + " - Gives the exact k nearest rows of the table that is named by stored, for each row of that named by queries.";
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
      SparkSession session = SparkSession.active();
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
      return query
          .of(session.table(required(given, "queries")), session.table(required(given, "stored")))
          .queryExecution()
          .analyzed();
    } catch (TensorException e) {
      throw AnalysisErrors.raise(e.in(NearestExec.NAME));
    }
  }

  /** A NULL stands for an argument that is left out. */
  private static Map<String, Expression> byName(List<Expression> arguments) {
    Map<String, Expression> given = new HashMap<>();
    for (Expression argument : arguments) {
      String name =
          argument instanceof NamedArgumentExpression named
              ? named.key().toLowerCase(Locale.ROOT)
              : given.size() < PARAMETERS.size() ? PARAMETERS.get(given.size()) : argument.sql();
      Expression value =
          argument instanceof NamedArgumentExpression named ? named.value() : argument;
      if (!PARAMETERS.contains(name) || given.put(name, value) != null) {
        throw new TensorException("%s is given twice, or is not in %s".formatted(name, SIGNATURE));
      }
      if (!value.foldable()) {
        throw new TensorException(
            "%s must be a constant; give a table or a column by its name, in quotes"
                .formatted(name));
      }
    }
    given.values().removeIf(value -> value.eval(InternalRow.empty()) == null);
    return given;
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
    if (value != null && !suits.test(value.dataType())) {
      throw new TensorException(
          "%s is %s; it must be %s, in %s".formatted(name, value.sql(), wanted, SIGNATURE));
    }
    return value == null ? null : value.eval(InternalRow.empty()).toString();
  }
}
