package io.sparktensor.spark.shim;

import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.analysis.SQLFunctionExpression;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.FunctionTableSubqueryArgumentExpression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.catalyst.util.UnsafeRowUtils;
import org.apache.spark.sql.classic.ExpressionUtils;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.immutable.Seq;

/** The parts of Spark that version 4 added or moved. */
public final class Internals {
  /** An error condition whose whole text is its parameter {@code errorMessage}. */
  public static final String OWN_TEXT_CONDITION = "USER_RAISED_EXCEPTION";

  /** Whether Spark calls a file format before an overwrite deletes the old files. */
  public static final boolean ASKS_BEFORE_OVERWRITE = true;

  private Internals() {}

  /** Goes by name, because a Spark Connect client lacks the classic classes. */
  public static boolean isClassic(SparkSession session) {
    return session.getClass().getName().equals("org.apache.spark.sql.classic.SparkSession");
  }

  public static SparkSessionExtensions extensions(SparkSession session) {
    return ((org.apache.spark.sql.classic.SparkSession) session).extensions();
  }

  /** Tells whether a table argument has {@code PARTITION BY} or the like. */
  public static boolean isPartitioned(FunctionTableSubqueryArgumentExpression table) {
    return table.hasRepartitioning();
  }

  public static Dataset<Row> frame(SparkSession session, LogicalPlan plan) {
    return org.apache.spark.sql.classic.Dataset.ofRows(
        (org.apache.spark.sql.classic.SparkSession) session, plan);
  }

  public static Column column(Expression expression) {
    return ExpressionUtils.column(expression);
  }

  public static boolean isNullIntolerant(Expression expression) {
    return expression.nullIntolerant();
  }

  /** Tells whether this is a call of a function that a user wrote in SQL. */
  public static boolean isSqlFunction(Expression expression) {
    return expression instanceof SQLFunctionExpression;
  }

  /** Tells whether values of different bytes can be equal. */
  public static boolean isCollated(DataType type) {
    return !UnsafeRowUtils.isBinaryStable(type);
  }

  /** Frees a batch that has been read, but for the vectors that its producer will fill again. */
  public static void release(ColumnarBatch batch) {
    batch.closeIfFreeable();
  }

  public static Aggregate withColumns(Aggregate aggregate, Seq<NamedExpression> columns) {
    return new Aggregate(
        aggregate.groupingExpressions(), columns, aggregate.child(), aggregate.hint());
  }
}
