package io.sparktensor.spark.shim;

import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.SparkSessionExtensions;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.FunctionTableSubqueryArgumentExpression;
import org.apache.spark.sql.catalyst.expressions.NamedExpression;
import org.apache.spark.sql.catalyst.plans.logical.Aggregate;
import org.apache.spark.sql.catalyst.plans.logical.LogicalPlan;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import scala.collection.immutable.Seq;

/** Spark 3.5's forms of the parts that version 4 added or moved. */
public final class Internals {
  /** An error condition whose whole text is its parameter {@code errorMessage}. */
  public static final String OWN_TEXT_CONDITION = "_LEGACY_ERROR_TEMP_1332";

  /** Whether Spark calls a file format before an overwrite deletes the old files. */
  public static final boolean ASKS_BEFORE_OVERWRITE = false;

  /** Java cannot name a member of a Scala package object. */
  private static final String NULL_INTOLERANT =
      "org.apache.spark.sql.catalyst.expressions.package$NullIntolerant";

  private Internals() {}

  /** A Spark Connect client has a class of the same name, but no Catalyst. */
  public static boolean isClassic(SparkSession session) {
    return session.getClass().getResource("SparkSessionExtensions.class") != null;
  }

  public static SparkSessionExtensions extensions(SparkSession session) {
    return session.extensions();
  }

  /** Spark 3.5 has no syntax for that. */
  public static boolean isPartitioned(FunctionTableSubqueryArgumentExpression table) {
    return false;
  }

  public static Dataset<Row> frame(SparkSession session, LogicalPlan plan) {
    return Dataset.ofRows(session, plan);
  }

  public static Column column(Expression expression) {
    return new Column(expression);
  }

  public static boolean isNullIntolerant(Expression expression) {
    try {
      return Class.forName(NULL_INTOLERANT).isInstance(expression);
    } catch (ClassNotFoundException e) {
      throw new LinkageError("this Spark has no " + NULL_INTOLERANT, e);
    }
  }

  /** Users cannot write functions in SQL. */
  public static boolean isSqlFunction(Expression expression) {
    return false;
  }

  /** There are no collations. */
  public static boolean isCollated(DataType type) {
    return false;
  }

  /** Frees our own vectors. In the early releases, any other is for its producer to close. */
  public static void release(ColumnarBatch batch) {
    for (int ordinal = 0; ordinal < batch.numCols(); ordinal++) {
      if (batch.column(ordinal) instanceof FreedByReader) {
        batch.column(ordinal).close();
      }
    }
  }

  public static Aggregate withColumns(Aggregate aggregate, Seq<NamedExpression> columns) {
    return new Aggregate(aggregate.groupingExpressions(), columns, aggregate.child());
  }
}
