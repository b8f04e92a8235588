package io.sparktensor.spark.rule;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.testing.BothWays;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import io.sparktensor.spark.testing.TestSpark;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.UDFRegistration;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.catalyst.expressions.ScalaUDF;
import org.apache.spark.sql.catalyst.plans.logical.Filter;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import scala.collection.immutable.Seq;

/**
 * A tensor call changes nothing else in its query. Each random query runs with tensor calls, and
 * without our rule with Spark's own functions in their place. Rows, errors and the number of files
 * read must agree.
 *
 * <p>{@code -Dqueries.count=20000} runs more, and {@code -Dqueries.seeds=7,9} only those.
 */
class DifferentialTest {
  /** For each placeholder of {@link RandomQuery}, the tensor calls and what Spark gives instead. */
  private static final Map<String, List<String>> CALLS =
      Map.of(
          "$call", List.of("tensor_item(tensor_sum(%s), 'bigint')", "plain_sum(%s)"),
          "$try",
              List.of(
                  "try_tensor(nvl(tensor_item(tensor_sum(%s), 'bigint'), 0))",
                  "plain_same(nvl(plain_sum(%s), 0))"),
          "$total",
              List.of(
                  "tensor_item(tensor_sum(tensor_sum_agg(%s)), 'bigint')", "sum(plain_sum(%s))"),
          "$flip", List.of("tensor_flip(%s)", "plain_flip(%s)"),
          "$first", List.of("tensor_item(tensor_slice(%s, 0, 1), 'bigint')", "plain_first(%s)"),
          "$same", List.of("tensor_item(tensor(bigint(%s)), 'bigint')", "plain_same(bigint(%s))"));

  /** A NULL lies at each depth of each nested column. Only the days have wide arrays. */
  private static final String ROWS =
      """
      SELECT id, id %% 4 AS day, nullif(id %% 5, 4) AS n, id * 3 AS total,
        IF(id %% 7 = 6, NULL, array(id %% 3, nullif(id %% 2, 1), 3)) AS xs,
        map('a', id, 'b', nullif(id %% 3, 0)) AS m,
        IF(id %% 9 = 8, NULL, struct(nullif(id %% 3, 1) AS a, array(NULL, id) AS b,
          IF(id %% 4 = 3, NULL, struct(nullif(id %% 2, 0) AS d)) AS inner)) AS s,
        array(struct(nullif(id %% 2, 1) AS k), NULL, struct(id AS k)) AS pairs,
        IF(id %% 11 = 10, NULL, named_struct('dtype', 'uint8', 'shape', array(3),
          'data', unhex(concat(lpad(hex(id), 2, '0'), '0102')))) AS t
      FROM range(0, %d, 1, 1)""";

  private record Outcome(List<String> rows, String error, long files, boolean sawEmptyStage) {}

  private static final String ADAPTIVE = "spark.sql.adaptive.enabled";

  @TempDir static Path folder;

  @BeforeAll
  static void store() {
    SparkSession spark = TestSpark.on("jvm");
    Dataset<Row> rows = spark.sql(ROWS.formatted(24));
    rows.write().partitionBy("day").parquet(folder + "/parquets");
    rows.write().partitionBy("day").format("tensor").save(folder + "/arrows");
    spark.sql(ROWS.formatted(4)).write().parquet(folder + "/days");
  }

  private static BothWays sessions() {
    BothWays both = BothWays.start();
    both.set("spark.tensor.batchBytes", "300");
    // So many rows that the batches of every scan of an array are fitted.
    both.set("spark.sql.parquet.columnarReaderBatchSize", "200000");
    both.set("spark.sql.files.minPartitionNum", "1");
    both.set("spark.sql.shuffle.partitions", "1");
    // Or size(NULL) would change with the ANSI mode, which compare() may turn off.
    both.set("spark.sql.legacy.sizeOfNull", "false");
    both.each(
        spark -> {
          DataFrameReader tensors = spark.read().format("tensor");
          spark.read().parquet(folder + "/parquets").createOrReplaceTempView("parquets");
          spark.read().parquet(folder + "/days").createOrReplaceTempView("days");
          tensors.load(folder + "/parquets").createOrReplaceTempView("own_parquets");
          tensors.load(folder + "/arrows").createOrReplaceTempView("arrows");
          Dataset<Row> rows = spark.table("parquets");
          spark.createDataFrame(rows.javaRDD(), rows.schema()).createOrReplaceTempView("rows");
        });
    UDFRegistration plain = both.plain().udf();
    plain.register("plain_sum", (UDF1<Row, Long>) DifferentialTest::sum, DataTypes.LongType);
    plain.register("plain_flip", (UDF1<Row, Row>) DifferentialTest::flip, TensorSchema.TYPE);
    plain.register(
        "plain_first",
        (UDF1<Seq<Long>, Long>) xs -> xs == null ? null : xs.head(),
        DataTypes.LongType);
    plain.register("plain_same", (UDF1<Long, Long>) x -> x, DataTypes.LongType);
    return both;
  }

  private static Long sum(Row tensor) {
    byte[] data = tensor == null ? null : tensor.getAs("data");
    return data == null ? null : (long) data[0] + data[1] + data[2];
  }

  private static Row flip(Row tensor) {
    byte[] data = tensor == null ? null : tensor.getAs("data");
    return data == null
        ? null
        : RowFactory.create("uint8", tensor.get(1), new byte[] {data[2], data[1], data[0]});
  }

  @TestFactory
  @Tag("slow")
  Stream<DynamicTest> randomQueries() {
    BothWays both = sessions();
    String seeds = System.getProperty("queries.seeds");
    return (seeds == null
            ? LongStream.range(0, Long.getLong("queries.count", 200))
            : Stream.of(seeds.split(",", -1)).mapToLong(Long::parseLong))
        .mapToObj(seed -> DynamicTest.dynamicTest("seed " + seed, () -> compare(both, seed)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"parquets", "own_parquets", "arrows"})
  void otherColumnsKeepTheirNullsAndTheirGuards(String table) {
    String query =
        "SELECT array_compact(xs), $call(t) FROM %s WHERE n <> 0 AND total / n BETWEEN 1 AND 3 AND id < 2";
    assertThat(Queries.rows(sessions().lifting().sql(expand(query.formatted(table), 0))))
        .containsExactly("(1, 3) 4");
  }

  @Test
  void aDisjunctionAfterACallStillPrunesPartitions() {
    String query =
        "SELECT id FROM arrows WHERE $call(t) > 4 AND (day = 1 AND total / id > 0 OR day = 2 AND $call(t) < 9)";
    assertThat(run(sessions().lifting(), expand(query, 0)).files()).isEqualTo(2);
  }

  @Test
  void aCallOnAPartitionColumnPrunesPartitions() {
    assertThat(
            run(
                    sessions().lifting(),
                    expand("SELECT id FROM arrows WHERE $call(t) > 4 AND $same(day) = 1", 0))
                .files())
        .isEqualTo(1);
  }

  @Test
  void aGuardedCallInAJoinsKeyKeepsDynamicPruning() {
    String query =
        "SELECT /*+ BROADCAST(r) */ l.id FROM parquets l JOIN days r ON l.day = r.day AND l.id + 3 = $try(r.t) WHERE r.id = 1";
    assertThat(run(sessions().lifting(), expand(query, 0)).files()).isEqualTo(2);
  }

  private static void compare(BothWays both, long seed) {
    RandomQuery query = new RandomQuery(seed);
    compare(both, query.sql(), new HashMap<>(query.settings()));
  }

  private static void compare(BothWays both, String template, Map<String, Boolean> settings) {
    settings.forEach((key, value) -> both.set(key, value.toString()));

    CompletableFuture<Outcome> expected =
        CompletableFuture.supplyAsync(() -> run(both.plain(), expand(template, 1)));
    Outcome actual = run(both.lifting(), expand(template, 0));

    String description = template + " with " + settings;
    Outcome plain = expected.join();
    if (settings.get(ADAPTIVE)
        && !actual.equals(plain)
        && (plain.sawEmptyStage() || actual.sawEmptyStage())) {
      // Adaptive execution abandons the stages beside an empty one, whenever that happens to end.
      if (actual.error().isEmpty() && plain.error().isEmpty()) {
        assertThat(actual.rows()).as(description).isEqualTo(plain.rows());
      }
      settings.put(ADAPTIVE, false);
      compare(both, template, settings);
      return;
    }
    if (!actual.error().isEmpty() || plain.error().isEmpty()) {
      assertThat(actual).as(description).isEqualTo(plain);
      return;
    }
    // Only Spark divided by zero. SQL leaves the order of a filter's terms open, and a filter is
    // split around a call, so ours may never reach that row. Otherwise the error must be Spark's
    // own fault, of computing a repeated expression ahead of its guard. The rows must be right
    // either way.
    String setting =
        filtersByCall(both.plain(), template)
            ? "spark.sql.ansi.enabled"
            : "spark.sql.subexpressionElimination.enabled";
    both.plain().conf().set(setting, false);
    // Generated code for an aggregate ignores the setting for repeated expressions.
    both.plain().conf().set("spark.sql.codegen.wholeStage", false);
    Outcome again = run(both.plain(), expand(template, 1));
    both.plain().conf().unset(setting);
    assertThat(again.error()).as(description).isEmpty();
    assertThat(actual.rows()).as(description).isEqualTo(again.rows());
  }

  private static boolean filtersByCall(SparkSession plain, String template) {
    return plain
        .sql(expand(template, 1))
        .queryExecution()
        .optimizedPlan()
        .exists(
            node ->
                node instanceof Filter filter
                    && filter.condition().exists(ScalaUDF.class::isInstance));
  }

  private static String expand(String template, int way) {
    String sql = template;
    for (Map.Entry<String, List<String>> call : CALLS.entrySet()) {
      sql = BothWays.expand(sql, call.getKey(), call.getValue().get(way));
    }
    return sql;
  }

  private static Outcome run(SparkSession spark, String sql) {
    Dataset<Row> query = spark.sql(sql);
    try {
      List<String> rows = Queries.rows(query).stream().sorted().toList();
      long files =
          Plans.nodes(query, "FileSourceScanExec").stream()
              .mapToLong(scan -> Plans.metric(scan, "numFiles"))
              .sum();
      return new Outcome(
          rows,
          "",
          files,
          query.queryExecution().executedPlan().toString().contains("EmptyRelation"));
    } catch (Exception e) {
      if (!ExceptionUtils.getStackTrace(e).contains("DIVIDE_BY_ZERO")) {
        throw e;
      }
      return new Outcome(List.of(), "division by zero", 0, false);
    }
  }
}
