package io.sparktensor.spark.testing;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.ExplainMode;

/** Tables and shorthands for the tests of this package. */
public final class Queries {
  private Queries() {}

  /**
   * A session on the JVM device with two views of ids 0 to 9, built without tensor functions. In
   * {@code vectors}, {@code t} is uint8 {@code [id, 1, 2]}. In {@code ranks} it has shape [3] for
   * odd ids and [1, 1, 3] for even ones.
   */
  public static SparkSession session() {
    SparkSession spark = TestSpark.on("jvm");
    view(spark, "vectors", "array(3)");
    view(spark, "ranks", "IF(id % 2 = 1, array(3), array(1, 1, 3))");
    return spark;
  }

  private static void view(SparkSession spark, String name, String shape) {
    Dataset<Row> rows =
        spark.sql(
            """
            SELECT id, id %% 3 AS label, named_struct(
              'dtype', 'uint8', 'shape', %s, 'data', unhex(concat('0', id, '0102'))) AS t
            FROM range(0, 10, 1, 1)"""
                .formatted(shape));
    // An RDD hides the struct from the optimiser, and is not evaluated on the driver.
    spark.createDataFrame(rows.javaRDD(), rows.schema()).createOrReplaceTempView(name);
  }

  /** Runs a query, and returns each row as Spark prints it, with plain lists for arrays. */
  public static List<String> rows(Dataset<Row> query) {
    return query.collectAsList().stream()
        .map(row -> row.mkString(" ").replaceAll("(Array)?Seq|List", "").replace("Array", ""))
        .toList();
  }

  public static String explain(Dataset<Row> query) {
    return query.queryExecution().explainString(ExplainMode.fromString("simple"));
  }

  /** Returns the operators' names from the root down, without code generation's wrappers. */
  public static List<String> operators(Dataset<Row> query) {
    return Plans.nodes(query).stream()
        .map(node -> Plans.name(node).replaceAll("Exec$", ""))
        .filter(name -> !name.equals("WholeStageCodegen") && !name.equals("InputAdapter"))
        .toList();
  }
}
