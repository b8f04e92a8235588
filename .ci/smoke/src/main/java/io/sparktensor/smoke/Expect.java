package io.sparktensor.smoke;

import java.util.List;
import java.util.stream.Collectors;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.adaptive.AdaptiveSparkPlanExec;
import org.apache.spark.sql.execution.adaptive.QueryStageExec;

/** Assertions, since the jobs have only Spark and the jar on their class path. */
final class Expect {
  private Expect() {}

  /** Runs a query, and compares its rows as text, in any order. */
  static void rows(Dataset<Row> query, String... expected) {
    String actual =
        query.collectAsList().stream()
            .map(row -> row.mkString(" "))
            .sorted()
            .collect(Collectors.joining("; "));
    that(actual.equals(String.join("; ", expected)), actual + ", not " + List.of(expected));
  }

  /** For a query that has run: an operator of this name has counted some of a metric. */
  static void counted(Dataset<Row> query, String operator, String metric) {
    SparkPlan plan = query.queryExecution().executedPlan();
    that(total(plan, operator, metric) > 0, "no " + operator + " has " + metric + " in\n" + plan);
  }

  private static long total(SparkPlan node, String operator, String metric) {
    if (node instanceof AdaptiveSparkPlanExec adaptive) {
      return total(adaptive.executedPlan(), operator, metric);
    }
    if (node instanceof QueryStageExec stage) {
      return total(stage.plan(), operator, metric);
    }
    long total = node.nodeName().equals(operator) ? node.longMetric(metric).value() : 0;
    for (int child = 0; child < node.children().size(); child++) {
      total += total(node.children().apply(child), operator, metric);
    }
    return total;
  }

  /** The action fails, and the message that Spark gives the user holds every part. */
  static void failure(Runnable action, String... parts) {
    try {
      action.run();
    } catch (Exception e) {
      for (String part : parts) {
        if (!e.toString().contains(part)) {
          throw new AssertionError("the error does not say '" + part + "'", e);
        }
      }
      return;
    }
    throw new AssertionError("there was no error that says " + List.of(parts));
  }

  static void that(boolean holds, String otherwise) {
    if (!holds) {
      throw new AssertionError(otherwise);
    }
  }
}
