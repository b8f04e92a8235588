package io.sparktensor.spark.results;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.testing.Plans;
import java.util.List;
import java.util.function.Supplier;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.StructType;

/** A SQL expression and the rows to run it over. */
record Query(String sql, StructType schema, List<Row> rows) {
  Query(String sql, String columns, Row... rows) {
    this(sql, schema(columns), List.of(rows));
  }

  /** Reads a list of columns in which {@code TENSOR} is a type. */
  static StructType schema(String columns) {
    return StructType.fromDDL(columns.replace("TENSOR", NaiveTensor.SQL_TYPE.sql()));
  }

  /** The rows in order, in an RDD: Spark would project local data on the driver. */
  static Dataset<Row> table(SparkSession spark, StructType schema, List<Row> rows, int partitions) {
    return spark.createDataFrame(
        JavaSparkContext.fromSparkContext(spark.sparkContext()).parallelize(rows, partitions),
        schema);
  }

  /** Analyses the query over one partition. */
  Dataset<Row> on(SparkSession spark) {
    return table(spark, schema, rows, 1).selectExpr(sql);
  }

  /** Runs the query and asserts that the session's device did the work. */
  List<Row> collect(SparkSession spark) {
    return collect(on(spark));
  }

  /** Runs any query and asserts that its session's device did the work. */
  static List<Row> collect(Dataset<Row> query) {
    List<Row> results = query.collectAsList();
    Plans.assertRanOn(query, query.sparkSession().conf().get("spark.tensor.device"));
    return results;
  }

  /** Runs the query and returns the message of the TensorException that must end it. */
  String error(SparkSession spark) {
    return error(() -> on(spark).collectAsList());
  }

  /** The message of the TensorException that {@code action} must throw, wrapped or not. */
  static String error(Supplier<?> action) {
    Object result;
    try {
      result = action.get();
    } catch (Exception e) {
      for (Throwable cause = e; cause != null; cause = cause.getCause()) {
        if (cause instanceof TensorException) {
          return cause.getMessage();
        }
      }
      throw new AssertionError("expected a TensorException but got " + e, e);
    }
    throw new AssertionError("expected an error but got " + result);
  }
}
