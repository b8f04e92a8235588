package io.sparktensor.smoke;

import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;

/** The search for nearest neighbours, and on Spark 4.2 the join that it takes over. */
final class SmokeSearch {
  private SmokeSearch() {}

  static void run(SparkSession spark) {
    spark
        .range(0, 4, 1, 2)
        .selectExpr("id", "array(id * id, 1L) AS v")
        .createOrReplaceTempView("squares");
    for (String bytes : List.of("0", "64m")) {
      spark.conf().set("spark.tensor.broadcastBytes", bytes);
      Dataset<Row> pairs =
          spark.sql(
              "SELECT query.id, match.id, score FROM tensor_nearest(TABLE(squares), TABLE(squares), 'v', k => 1, metric => 'l2', differ_on => 'id')");
      Expect.rows(pairs, "0 1 1.0", "1 0 1.0", "2 1 3.0", "3 2 5.0");
      Expect.counted(pairs, "TensorNearestExec", "jvmBatches");
    }
    if (spark.version().startsWith("4.2")) {
      sparksOwnJoin(spark);
    }
  }

  /**
   * Adding 0 to a score leaves the join to Spark, whose rows are the ones to expect. The zero
   * vector has ties.
   */
  private static void sparksOwnJoin(SparkSession spark) {
    String query =
        """
        WITH points AS (
          SELECT id, CASE id WHEN 0 THEN array(0F, 0F) WHEN 1 THEN array(1F, NULL) WHEN 2 THEN NULL
                     ELSE array(float(sin(id) * id), float(cos(id * id))) END AS v
          FROM range(0, 12, 1, 2)),
        whole AS (SELECT id, tensor(v) AS v FROM points WHERE id <> 1 AND id <> 0)
        SELECT a.id, IF(a.id = 0, 0, b.id)
        FROM %1$s a %2$s JOIN (SELECT * FROM %1$s WHERE id <> 7) b EXACT NEAREST 2 BY %3$s""";
    for (List<String> parts :
        List.of(
            List.of("points", "", "SIMILARITY vector_inner_product(a.v, b.v)"),
            List.of("points", "", "DISTANCE vector_l2_distance(b.v, a.v)"),
            List.of("points", "LEFT", "SIMILARITY vector_cosine_similarity(a.v, b.v)"),
            List.of("whole", "", "DISTANCE tensor_item(tensor_l2_distance(a.v, b.v))"))) {
      String sql = query.formatted(parts.toArray());
      Dataset<Row> ours = spark.sql(sql);
      Expect.rows(
          ours,
          spark.sql(sql + " + 0").collectAsList().stream()
              .map(row -> row.mkString(" "))
              .sorted()
              .toArray(String[]::new));
      Expect.counted(ours, "TensorNearestExec", "jvmBatches");
    }
    // Each run of this side has other NULLs, yet every row must come out once.
    spark
        .udf()
        .register(
            "coin",
            functions.udf(() -> Math.random() < 0.5, DataTypes.BooleanType).asNondeterministic());
    Expect.rows(
        spark.sql(
            """
            SELECT count(*), count(DISTINCT a.id)
            FROM (SELECT id, IF(coin(), array(1F), NULL) AS v FROM range(200)) a
            LEFT JOIN (SELECT array(1F) AS v) b EXACT NEAREST 1 BY DISTANCE vector_l2_distance(a.v, b.v)"""),
        "200 200");
    Expect.rows(
        spark.sql(
            "SELECT b.id FROM range(1) a JOIN range(9) b EXACT NEAREST 1 BY SIMILARITY tensor_add(tensor(float(b.id)), a.id)"),
        "8");
  }
}
