package io.sparktensor.spark.rule;

import static io.sparktensor.spark.testing.Queries.explain;
import static io.sparktensor.spark.testing.Queries.operators;
import static io.sparktensor.spark.testing.Queries.rows;
import static org.apache.spark.sql.functions.expr;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.spark.Tensors;
import io.sparktensor.spark.exec.TensorExec;
import io.sparktensor.spark.expression.TensorCall;
import io.sparktensor.spark.shim.Release;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.execution.streaming.runtime.StreamingQueryWrapper;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Each test asserts an answer and the plan that gave it. A row of {@code vectors} sums to id + 3.
 */
class PlanTest {
  private static final String SUM = "tensor_item(tensor_sum(t), 'int')";
  private static final String SUM_OF_RANK_3 = "tensor_item(tensor_sum(t, 2), 'int')";

  @TempDir static Path folder;
  private static SparkSession spark;

  @BeforeAll
  static void start() {
    spark = Queries.session();
    String path = folder.resolve("stored").toString();
    spark
        .table("vectors")
        .selectExpr("*", "'x' AS unused")
        .write()
        .partitionBy("label")
        .parquet(path);
    spark.read().parquet(path).createOrReplaceTempView("stored");
  }

  private static Dataset<Row> sql(String query) {
    return spark.sql(query.replace("$sum3", SUM_OF_RANK_3).replace("$sum", SUM));
  }

  /** Asserts how many operators there are, and that no call was left outside them. */
  private static void assertLifted(Dataset<Row> query, int operators) {
    assertThat(Plans.tensorExecs(query)).as(explain(query)).hasSize(operators);
    assertThat(explain(query)).doesNotContain("row by row");
    for (SparkPlan node : Plans.nodes(query)) {
      if (!(node instanceof TensorExec)) {
        assertThat(node.expressions().exists(e -> e.exists(TensorCall.class::isInstance)))
            .as("a call in %s", node)
            .isFalse();
      }
    }
  }

  private static int sums(Dataset<Row> query) {
    return Plans.tensorExecs(query).stream()
        .mapToInt(node -> node.simpleString(100).split("tensor_sum\\(", -1).length - 1)
        .sum();
  }

  @Test
  void aProjectionOfAScanIsOneOperatorWithNoConversion() {
    Dataset<Row> query =
        sql("SELECT label AS l, $sum AS s, id + 1, tensor_flip(t).data FROM stored");
    assertThat(operators(query)).containsExactly("Project", "Tensor", "FileSourceScan");
    query = sql("SELECT label AS l, $sum AS s, id + 1 FROM stored");
    assertThat(rows(query)).hasSize(10).contains("0 3 1", "1 7 5");
    assertThat(operators(query)).containsExactly("Tensor", "FileSourceScan");
    assertThat(explain(query))
        .contains("TensorExec fused [tensor_item(tensor_sum(t#", "passing [label#");
    assertThat(Plans.nodes(query, "FileSourceScanExec").get(0).schema().fieldNames())
        .containsExactlyInAnyOrder("id", "t", "label");
    assertThat(Plans.metric(query, "numOutputRows")).isEqualTo(10);
    assertThat(((TensorExec) Plans.tensorExecs(query).get(0)).devices())
        .containsExactly(Tensors.device(spark));
  }

  @Test
  void rowsAreNotConvertedEither() {
    Dataset<Row> query = sql("SELECT $sum, id, label FROM vectors");
    assertThat(rows(query)).startsWith("3 0 0", "4 1 1");
    assertThat(operators(query)).containsExactly("Tensor", "RDDScan");
  }

  @Test
  void aRepeatedExpressionIsComputedOnce() {
    Dataset<Row> fields =
        sql(
            "SELECT tensor_sum(t).shape, tensor_sum(t).dtype, IF(id > 0, tensor_sum(t).dtype, '') FROM vectors");
    assertThat(rows(fields)).contains("() uint64 uint64");
    assertLifted(fields, 1);
    assertThat(sums(fields)).isEqualTo(1);

    Dataset<Row> filtered =
        sql("SELECT * FROM (SELECT id, $sum AS s FROM stored) WHERE s BETWEEN 5 AND 6");
    assertThat(rows(filtered)).containsExactlyInAnyOrder("2 5", "3 6");
    assertLifted(filtered, 1);
    assertThat(sums(filtered)).isEqualTo(1);
    assertThat(operators(filtered)).endsWith("Filter", "Tensor", "FileSourceScan");

    Dataset<Row> joined =
        sql("SELECT v.id FROM (SELECT id, $sum AS s FROM vectors) v JOIN range(5) r ON v.s = r.id");
    assertThat(rows(joined)).containsExactlyInAnyOrder("0", "1");
    assertLifted(joined, 1);
    assertThat(sums(joined)).isEqualTo(1);
  }

  @Test
  void stepsThatShareAResultFuse() {
    Dataset<Row> query =
        spark
            .table("vectors")
            .withColumn("x", expr("tensor_cast(t, 'int32')"))
            .withColumn("y", expr("tensor_mul(x, x)"))
            .selectExpr("tensor_item(tensor_sum(y))", "tensor_item(tensor_max(y))");
    assertThat(rows(query)).endsWith("86.0 81.0");
    assertLifted(query, 1);
  }

  @Test
  void stepsThatDoubleTheExpressionStopFusing() {
    Dataset<Row> query = sql("SELECT tensor_cast(t, 'int64') AS x FROM vectors");
    for (int step = 0; step < 30; step++) {
      query = query.selectExpr("tensor_add(x, x) AS x");
    }
    query = query.selectExpr("tensor_item(tensor_sum(x), 'bigint')");
    assertThat(rows(query)).startsWith(String.valueOf(3L << 30));
    assertThat(Plans.tensorExecs(query)).hasSizeBetween(2, 8);
  }

  @Test
  void callsThatSqlSeparatesRunInStackedOperators() {
    Dataset<Row> query =
        sql("SELECT id, tensor_to_array(tensor_add(t, $sum + 1), 'int') FROM stored");
    assertThat(rows(query)).contains("2 (8, 7, 8)");
    assertThat(operators(query)).containsExactly("Tensor", "Tensor", "FileSourceScan");
  }

  @Test
  void aUnionWithAScanGetsColumnarBatches() {
    String path = folder.resolve("flat").toString();
    sql("SELECT id, t, -1 AS s FROM vectors").write().parquet(path);
    Dataset<Row> query =
        sql("SELECT id, tensor_flip(t) AS t, $sum FROM vectors").union(spark.read().parquet(path));
    assertThat(query.collectAsList())
        .filteredOn(row -> row.getLong(0) == 7)
        .map(row -> Arrays.toString(row.getStruct(1).<byte[]>getAs("data")) + " " + row.get(2))
        .containsExactly("[2, 1, 7] 10", "[7, 1, 2] -1");
    assertThat(operators(query)).startsWith("ColumnarToRow", "Union", "Tensor");
  }

  @Test
  void aFilterOnAColumnarScanCostsNoConversion() {
    Dataset<Row> query =
        sql("SELECT $sum FROM stored WHERE id % 4 = 1 AND id > (SELECT min(id) + 1 FROM vectors)");
    assertThat(rows(query)).containsExactlyInAnyOrder("8", "12");
    assertThat(operators(query)).containsExactly("Tensor", "FileSourceScan");
    assertThat(explain(query)).contains(", where ");
  }

  @Test
  void aSortOfResultsAddsNoProjection() {
    Dataset<Row> query = sql("SELECT $sum AS s FROM vectors ORDER BY s DESC");
    assertThat(rows(query)).startsWith("12", "11");
    assertThat(operators(query)).startsWith("Sort");
  }

  @Test
  void aJoinOnAResultStillPrunesPartitionsAtRunTime() {
    Dataset<Row> query =
        sql(
            "SELECT s.id FROM stored s JOIN (SELECT /*+ BROADCAST */ bigint($sum - 3) AS k FROM vectors WHERE id = 1) v ON s.label = v.k");
    assertThat(rows(query)).containsExactlyInAnyOrder("1", "4", "7");
    assertThat(Plans.metric(Plans.nodes(query, "FileSourceScanExec").get(0), "numFiles"))
        .isEqualTo(1);
  }

  @Test
  void aStreamIsLiftedToo() throws Exception {
    StreamingQuery stream =
        spark
            .readStream()
            .schema(spark.table("stored").schema())
            .parquet(folder.resolve("stored").toString())
            .selectExpr("sum(" + SUM + ")")
            .writeStream()
            .format("memory")
            .queryName("streamed")
            .outputMode("complete")
            .trigger(Trigger.AvailableNow())
            .start();
    stream.awaitTermination();
    assertThat(rows(spark.table("streamed"))).containsExactly("75");
    assertThat(((StreamingQueryWrapper) stream).explainInternal(false)).contains("TensorExec");
  }

  @Test
  void aggregatesLiftArgumentsKeysAndResults() {
    Dataset<Row> arguments =
        sql("SELECT $sum % 2 AS odd, sum($sum), max($sum) FROM vectors GROUP BY 1");
    assertThat(rows(arguments)).containsExactlyInAnyOrder("0 40 12", "1 35 11");
    assertThat(explain(arguments)).doesNotContain("row by row");
    assertThat(sums(arguments)).isEqualTo(1);

    Dataset<Row> results =
        sql(
            "SELECT label, tensor_item(tensor_add(tensor_sum(max_by(t, id)), label)) FROM vectors GROUP BY label");
    assertThat(rows(results)).containsExactlyInAnyOrder("0 12.0", "1 11.0", "2 13.0");
    assertLifted(results, 1);

    Dataset<Row> distinct = sql("SELECT count(DISTINCT $sum), count(DISTINCT label) FROM vectors");
    assertThat(rows(distinct)).containsExactly("10 3");
    assertLifted(distinct, 1);
  }

  @Test
  void explodeSortAndWindowLiftTheirInputs() {
    Dataset<Row> exploded = sql("SELECT id, explode(tensor_to_array(tensor_flip(t))) FROM stored");
    assertThat(rows(exploded)).hasSize(30).containsSequence("5 2.0", "5 1.0", "5 5.0");
    assertThat(operators(exploded)).endsWith("Generate", "Tensor", "FileSourceScan");

    Dataset<Row> sorted = sql("SELECT id FROM vectors ORDER BY $sum DESC");
    assertThat(rows(sorted)).startsWith("9", "8");
    assertLifted(sorted, 1);
    assertThat(Plans.tensorExecs(sorted).get(0).schema().fieldNames()).doesNotContain("t");

    Dataset<Row> window =
        sql("SELECT id, sum($sum) OVER (PARTITION BY label ORDER BY $sum DESC) FROM vectors");
    assertThat(rows(window)).contains("9 12", "6 21");
    assertLifted(window, 1);
  }

  @Test
  void topNStaysATopN() {
    Dataset<Row> byResult = sql("SELECT id FROM vectors ORDER BY $sum DESC LIMIT 2");
    assertThat(rows(byResult)).containsExactly("9", "8");
    assertThat(operators(byResult)).startsWith("TakeOrderedAndProject", "Tensor");

    Dataset<Row> top = spark.table("vectors").orderBy(expr("-id"));
    for (Dataset<Row> limited :
        List.of(top.limit(3), top.offset(1).limit(2), top.limit(3).offset(1))) {
      Dataset<Row> query = limited.selectExpr(SUM);
      assertThat(rows(query)).endsWith("11", "10");
      assertLifted(query, 1);
      assertThat(operators(query)).contains("TakeOrderedAndProject").doesNotContain("Sort");
    }
  }

  @Test
  void aLimitStillCollectsIncrementally() {
    Dataset<Row> query = sql("SELECT * FROM vectors WHERE $sum > 5 LIMIT 1");
    assertThat(query.collectAsList().get(0).getLong(0)).isEqualTo(3);
    assertThat(operators(query)).startsWith("CollectLimit");
    assertLifted(query, 1);
  }

  @Test
  void filtersOnOtherColumnsStillReachTheScan() {
    Dataset<Row> query = sql("SELECT id FROM stored WHERE $sum > 5 AND id < 8 AND label + 1 = 2");
    assertThat(rows(query)).containsExactlyInAnyOrder("4", "7");
    assertLifted(query, 1);
    SparkPlan scan = Plans.nodes(query, "FileSourceScanExec").get(0);
    assertThat(Plans.metric(scan, "numFiles")).isEqualTo(1);
    assertThat(scan.toString()).contains("LessThan(id,8)");
  }

  @Test
  void aFilterGuardsItsLaterTerms() {
    Dataset<Row> query = sql("SELECT id FROM ranks WHERE size(t.shape) = 3 AND $sum3 > 8");
    assertThat(rows(query)).containsExactly("6", "8");
    assertLifted(query, 1);
    assertThat(Plans.metric(query, "numOutputRows")).isEqualTo(5);

    // A call guards what follows it, too: row 0 would divide by zero.
    assertThat(rows(sql("SELECT id FROM vectors WHERE $sum > 3 AND 10 / id > 4")))
        .containsExactly("1", "2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          max(IF(size(t.shape) = 3, $sum3, NULL)) | 11 | guarded by IF
          max(CASE WHEN id = 1 THEN 0 WHEN size(t.shape) = 3 THEN $sum3 END) | 11 | guarded by CASE
          max(coalesce(IF(id % 2 = 1, 0, NULL), $sum3)) | 11 | guarded by COALESCE
          count_if(size(t.shape) = 3 AND $sum3 > 4 AND $sum3 < 10) | 3 | guarded by AND
          count_if(size(t.shape) = 1 OR $sum3 > 9 OR $sum3 < 4) | 7 | guarded by OR
          max($sum3) FILTER (WHERE size(t.shape) = 3) | 11 | guarded by FILTER
          max(transform(array(2), x -> tensor_item(tensor_sum(tensor_mul(t, x))))[0]) | 24.0 | inside a lambda
          """)
  void aGuardedCallNeverSeesExcludedRows(String column, String expected, String reason) {
    Dataset<Row> query = sql("SELECT " + column + " FROM ranks");
    assertThat(rows(query)).containsExactly(expected);
    assertThat(Plans.tensorExecs(query)).isEmpty();
    assertThat(query.queryExecution().optimizedPlan().toString())
        .contains("[row by row: " + reason + "]");
  }

  @Test
  void sparkDoesNotHoistARepeatedGuardedCall() {
    Dataset<Row> query = sql("SELECT size(t.shape) = 3 AND $sum3 > 4 AND $sum3 < 10 FROM ranks");
    assertThat(rows(query)).startsWith("false", "false", "true");
  }

  @Test
  void aJoinConditionRunsRowByRowAndSaysSo() {
    Dataset<Row> query =
        sql(
            "SELECT v.id FROM vectors v JOIN range(2) r ON tensor_item(tensor_sum(tensor_mul(t, r.id))) > 11");
    assertThat(rows(query)).containsExactly("9");
    assertThat(explain(query)).contains("[row by row: in a join condition]");
  }

  @Test
  void equalBranchesShareAnExchange() {
    SparkSession own = Queries.session();
    own.conf().set("spark.sql.autoBroadcastJoinThreshold", -1);
    String side = "(SELECT " + SUM + " AS s FROM vectors)";
    Dataset<Row> query = own.sql("SELECT a.s FROM " + side + " a JOIN " + side + " b ON a.s = b.s");
    assertThat(rows(query)).hasSize(10);
    assertThat(operators(query)).containsOnlyOnce("ReusedExchange", "Tensor");
  }

  @Test
  void partitioningAndOrderPassThrough() {
    Dataset<Row> query =
        spark
            .table("vectors")
            .repartition(2, expr("label"))
            .selectExpr("label AS l", SUM + " AS s")
            .groupBy("l")
            .sum("s");
    assertThat(rows(query)).containsExactlyInAnyOrder("0 30", "1 21", "2 24");
    assertThat(operators(query)).containsOnlyOnce("ShuffleExchange");
  }

  @Test
  void subqueriesAreLiftedAndServeAsArguments() {
    Dataset<Row> scalar =
        sql(
            "SELECT tensor_item(tensor_sum(tensor_add(t, (SELECT max($sum) FROM vectors)))) FROM vectors");
    assertThat(rows(scalar)).startsWith("39.0", "40.0");
    assertThat(explain(scalar).split("TensorExec", -1).length - 1).isGreaterThanOrEqualTo(2);
    assertThat(explain(scalar)).doesNotContain("row by row");

    Dataset<Row> correlated =
        sql(
            "SELECT (SELECT count(*) FROM vectors v WHERE label = r.id AND $sum > 8) FROM range(0, 4, 1, 1) r ORDER BY id");
    assertThat(rows(correlated)).containsExactly("2", "1", "1", "0");
    assertLifted(correlated, 1);

    Dataset<Row> in = sql("SELECT id FROM range(5) WHERE id IN (SELECT $sum FROM vectors)");
    assertThat(rows(in)).containsExactlyInAnyOrder("3", "4");
    assertLifted(in, 1);
  }

  @Test
  void resultsCanBeCachedAndWritten() {
    Dataset<Row> cached = sql("SELECT id, $sum AS s FROM stored").cache();
    assertThat(rows(cached.selectExpr("sum(s)"))).containsExactly("75");
    cached.unpersist();

    String path = folder.resolve("written").toString();
    sql("SELECT tensor_flip(t) AS t, $sum % 2 AS odd FROM stored")
        .write()
        .partitionBy("odd")
        .parquet(path);
    assertThat(rows(spark.read().parquet(path).selectExpr("odd", "hex(t.data)")))
        .hasSize(10)
        .contains("1 020104", "0 020109");
  }

  @Test
  void installGivesARunningSessionTheSameRoute() {
    SparkSession plain = new org.apache.spark.sql.classic.SparkSession(spark.sparkContext());
    // A session reads spark.sql.extensions from its context, so this one is made plain by hand.
    Catalog.all()
        .forEach(
            f ->
                plain
                    .sessionState()
                    .functionRegistry()
                    .dropFunction(Release.functionName(f.name())));
    Tensors.install(plain);
    Tensors.install(plain);
    assertThat(plain.experimental().extraOptimizations().size()).isEqualTo(1);
    assertThat(plain.experimental().extraStrategies().size()).isEqualTo(1);
    Dataset<Row> query = plain.sql("SELECT tensor_item(tensor_add(id, 1)) FROM range(2)");
    assertThat(rows(query)).containsExactly("1.0", "2.0");
    assertThat(operators(query)).containsExactly("Tensor", "Range");
    // By their bytes, these would sort as 2.0, 0.5.
    assertThat(rows(plain.sql("SELECT x FROM VALUES (2.0F), (0.5F) AS v(x) ORDER BY tensor(x)")))
        .containsExactly("0.5", "2.0");
  }
}
