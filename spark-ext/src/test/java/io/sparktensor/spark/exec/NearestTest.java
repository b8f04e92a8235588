package io.sparktensor.spark.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.InstanceOfAssertFactories.LIST;

import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.spark.NearestFilter;
import io.sparktensor.spark.Tensors;
import io.sparktensor.spark.shim.Scala;
import io.sparktensor.spark.testing.OwnJvm;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.HashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.function.BiPredicate;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.LongAccumulator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The search within Spark. {@code SearchTest} has the arithmetic. */
class NearestTest {
  private static final StructType SCHEMA =
      StructType.fromDDL("id int, tenant string, v array<float>");
  private static final List<Row> STORED = rows(300, 1);
  private static final List<Row> QUERIES = rows(40, 2);

  private final SparkSession spark = TestSpark.on("jvm");

  private static List<Row> rows(int count, int seed) {
    Random random = new Random(seed);
    return IntStream.range(0, count)
        .mapToObj(
            id ->
                RowFactory.create(
                    id,
                    id % 11 == 0 ? null : "t" + id % 3,
                    id % 13 == 5
                        ? null
                        : Scala.seq(
                            Stream.generate(() -> (float) random.nextGaussian())
                                .limit(6)
                                .toList())))
        .toList();
  }

  private static Dataset<Row> table(SparkSession session, List<Row> rows, int partitions) {
    return session.createDataFrame(
        JavaSparkContext.fromSparkContext(session.sparkContext()).parallelize(rows, partitions),
        SCHEMA);
  }

  private static double distance(Row a, Row b) {
    return Math.sqrt(
        IntStream.range(0, 6)
            .mapToDouble(i -> (double) a.<Float>getList(2).get(i) - b.<Float>getList(2).get(i))
            .map(x -> x * x)
            .sum());
  }

  private static List<String> naive(List<Row> queries, int k, BiPredicate<Row, Row> mayMatch) {
    List<String> pairs = new ArrayList<>();
    for (Row query : queries) {
      List<Row> best =
          STORED.stream()
              .filter(row -> !query.isNullAt(2) && !row.isNullAt(2) && mayMatch.test(query, row))
              .sorted(Comparator.comparingDouble(row -> distance(query, row)))
              .limit(k)
              .toList();
      best.forEach(
          row ->
              pairs.add(
                  "%s %s %s %s"
                      .formatted(
                          query.get(0),
                          row.get(0),
                          (float) distance(query, row),
                          best.indexOf(row) + 1)));
    }
    return pairs;
  }

  private static Dataset<Row> brief(Dataset<Row> pairs) {
    return pairs.selectExpr("query.id", "match.id", "float(score)", "rank");
  }

  static Stream<Arguments> ways() {
    return Stream.of(System.getProperty("test.devices", "jvm,opencl").split(",", -1))
        .flatMap(device -> Stream.of("64m", "0").map(bytes -> Arguments.of(device, bytes)));
  }

  @ParameterizedTest
  @MethodSource("ways")
  void eachQueryGetsItsNearestWholeRows(String device, String broadcastBytes) {
    SparkSession session = TestSpark.on(device);
    session.conf().set("spark.tensor.broadcastBytes", broadcastBytes);
    Dataset<Row> pairs =
        Tensors.nearest(table(session, QUERIES, 1), table(session, STORED, 3), "v", "v", 4, "l2");

    assertThat(pairs.columns()).containsExactly("query", "match", "score", "rank");
    for (Row pair : pairs.collectAsList()) {
      assertThat(pair.getStruct(0).<Float>getList(2))
          .isEqualTo(QUERIES.get(pair.getStruct(0).getInt(0)).getList(2));
      assertThat(pair.getStruct(1).<Float>getList(2))
          .isEqualTo(STORED.get(pair.getStruct(1).getInt(0)).getList(2));
    }
    assertThat(Plans.metric(Plans.nodes(pairs, "NearestExec").get(0), "jvmBatches") > 0)
        .isEqualTo(device.equals("jvm"));
    assertThat(Queries.rows(brief(pairs)))
        .containsExactlyInAnyOrderElementsOf(naive(QUERIES, 4, (query, row) -> true));
    assertThat(Devices.leasedBytes()).isZero();
  }

  @ParameterizedTest
  @ValueSource(strings = {"64m", "0"})
  void aSelfJoinKeepsToItsFilter(String broadcastBytes) {
    spark.conf().set("spark.tensor.broadcastBytes", broadcastBytes);
    Dataset<Row> both = table(spark, STORED, 3);
    NearestFilter filter = NearestFilter.NONE.equalOn("tenant").differOn("id").threshold(1.5);

    assertThat(Queries.rows(brief(Tensors.nearest(both, both, "v", "v", 2, "l2", filter))))
        .isNotEmpty()
        .containsExactlyInAnyOrderElementsOf(
            naive(
                STORED,
                2,
                (query, row) ->
                    !query.isNullAt(1)
                        && query.get(1).equals(row.get(1))
                        && query.getInt(0) != row.getInt(0)
                        && distance(query, row) <= 1.5));
  }

  @Test
  void tiesAreTheSameForAnyPartitioningAndAnyColumns() {
    Dataset<Row> stored =
        spark.range(200).selectExpr("id", "array(id % 2, 1L) AS v", "array(id) AS more");
    Dataset<Row> queries = spark.range(3).selectExpr("array(1, 1) AS v");
    Set<List<String>> answers = new HashSet<>();
    for (int partitions : new int[] {1, 2, 7}) {
      spark.conf().set("spark.tensor.broadcastBytes", partitions == 1 ? "64m" : "0");
      Dataset<Row> pairs =
          Tensors.nearest(
              queries.coalesce(1), stored.repartition(partitions), "v", "v", 5, "cosine");
      answers.add(
          Queries.rows(pairs.selectExpr("rank", partitions == 2 ? "match.more[0]" : "match.id"))
              .stream()
              .sorted()
              .toList());
    }

    assertThat(answers).hasSize(1);
    assertThat(answers.iterator().next()).hasSize(15).allMatch(pair -> pair.matches(".*[13579]"));
  }

  @Test
  void sidesOfManyBlocksAndMixedDtypesAreComputedOnce() {
    spark.conf().set("spark.tensor.broadcastBytes", "0");
    LongAccumulator computed = spark.sparkContext().longAccumulator();
    spark
        .udf()
        .register(
            "counted",
            (UDF1<Long, Long>)
                id -> {
                  computed.add(1);
                  return id;
                },
            DataTypes.LongType);
    String vector =
        "tensor_cast(array(counted(id), 0L), elt(int(id / 9) % 3 + 1, 'float16', 'int32', 'float32')) AS t";
    Dataset<Row> stored =
        spark
            .range(0, 100, 1, 2)
            .selectExpr("id", vector, "binary(repeat(string(id), 100000)) AS wide");
    Dataset<Row> queries =
        spark.range(0, 60, 1, 1).selectExpr("id", vector, "repeat(string(id), 200000) AS wide");

    Dataset<Row> pairs = Tensors.nearest(queries, stored, "t", "t", 1, "l2");

    assertThat(
            Queries.rows(
                pairs.selectExpr(
                    "count(*)",
                    "every(query.id = match.id AND query.wide = repeat(string(match.wide), 2))",
                    "max(score)")))
        .containsExactly("60 true 0.0");
    assertThat(computed.value()).isEqualTo(160);
  }

  @Test
  void unusedColumnsAreNeverComputed() {
    Dataset<Row> both =
        table(spark, STORED, 2)
            .selectExpr("*", "binary(string(raise_error(string(id)))) AS unused");

    assertThat(brief(Tensors.nearest(both, both, "v", "v", 1, "dot")).collectAsList()).hasSize(277);
  }

  @Test
  void aLostPartitionMayComeBackInAnotherOrderButNotWithOtherRows() {
    spark.conf().set("spark.tensor.broadcastBytes", "0");
    assertThat(
            afterALoss(
                rows -> {
                  Collections.shuffle(rows);
                  return rows;
                }))
        .containsExactlyInAnyOrderElementsOf(naive(QUERIES, 2, (query, row) -> true));
    assertThatThrownBy(() -> afterALoss(rows -> rows(rows.size(), new Random().nextInt())))
        .hasMessageContaining("had other rows when it was computed again");
  }

  /** The second run finds the search's shuffles, but none of the blocks. */
  private List<String> afterALoss(
      org.apache.spark.api.java.function.Function<List<Row>, List<Row>> recompute) {
    JavaRDD<Row> queries =
        table(spark, QUERIES, 1)
            .javaRDD()
            .repartition(2)
            .glom()
            .flatMap(rows -> recompute.call(new ArrayList<>(rows)).iterator());
    JavaRDD<Row> pairs =
        brief(
                Tensors.nearest(
                    spark.createDataFrame(queries, SCHEMA),
                    table(spark, STORED, 2),
                    "v",
                    "v",
                    2,
                    "l2"))
            .javaRDD();
    pairs.count();
    Scala.javaMap(spark.sparkContext().getPersistentRDDs())
        .keySet()
        .forEach(
            id -> spark.sparkContext().env().blockManager().master().removeRdd((Integer) id, true));
    return pairs.map(row -> row.mkString(" ")).collect();
  }

  @Test
  void sqlTakesTablesByNameAndAConstantQuery() {
    table(spark, STORED, 2).createOrReplaceTempView("stored");
    table(spark, QUERIES, 2).withColumnRenamed("v", "q").createOrReplaceTempView("queries");
    spark.sql("SELECT tensor(array(6, 0), 'uint8') AS bits").createOrReplaceTempView("one");
    spark
        .sql("SELECT id, unhex('0' || id || '80') AS bits FROM range(8)")
        .createOrReplaceTempView("codes");

    assertThat(
            Queries.rows(
                brief(
                    spark.sql(
                        "SELECT * FROM tensor_nearest(TABLE(queries), TABLE(stored), 'q', 'v', metric => 'L2', k => 3)"))))
        .containsExactlyInAnyOrderElementsOf(naive(QUERIES, 3, (query, row) -> true));
    assertThat(
            Queries.rows(
                spark.sql(
                    "SELECT match.id, score FROM tensor_nearest(TABLE(one), TABLE(codes), 'bits', NULL, 8, 'hamming', threshold => 2) ORDER BY 2, 1")))
        .containsExactly("6 1.0", "2 2.0", "4 2.0", "7 2.0");
    assertThat(
            spark
                .sql(
                    "SELECT * FROM tensor_nearest(TABLE(queries), TABLE(stored), 'q', 'v') a JOIN tensor_nearest(TABLE(queries), TABLE(stored), 'q', 'v') b ON a.query.id = b.query.id AND a.rank = b.rank + 1")
                .count())
        .isEqualTo(37 * 9);
  }

  @Test
  void sqlFindsItsTablesInTheQuerysOwnScope() {
    spark.range(9).selectExpr("id", "array(id) AS v").createOrReplaceTempView("items");

    assertThat(
            Queries.rows(
                spark.sql(
                    """
                    WITH items AS (SELECT * FROM items WHERE id % 4 = 0)
                    SELECT query.id, match.id, score FROM tensor_nearest(
                      TABLE(SELECT * FROM items WHERE id > 4), stored => TABLE(items),
                      query_column => 'v', k => 1, metric => 'l2', differ_on => 'id')""")))
        .containsExactly("8 4 4.0");
    assertThatThrownBy(() -> spark.sql("FROM tensor_nearest('items', 'items', 'v')"))
        .hasMessageContaining("queries must be given as TABLE(name)");
    assertThatThrownBy(
            () ->
                spark.sql("FROM tensor_nearest(TABLE(items), TABLE(items) PARTITION BY (id), 'v')"))
        .hasMessageContaining("use equal_on");
  }

  @Test
  void aResultJoinsItself() {
    Dataset<Row> points = spark.range(5).selectExpr("id", "array(id * id) AS v");
    Dataset<Row> pairs =
        Tensors.nearest(points, points, "v", "v", 1, "l2", NearestFilter.NONE.differOn("id"));
    Dataset<Row> mutual =
        pairs
            .as("a")
            .join(
                pairs.as("b"),
                functions.expr("a.query.id = b.match.id AND a.match.id = b.query.id"));

    assertThat(Queries.rows(mutual.selectExpr("a.query.id", "b.query.id", "a.score + b.rank")))
        .containsExactlyInAnyOrder("0 1 2.0", "1 0 2.0");
    assertThat(Queries.rows(pairs.exceptAll(pairs.where("score < 7")).select("query.id", "score")))
        .containsExactly("4 7.0");
    assertThat(
            Queries.rows(pairs.join(pairs, new String[] {"score", "rank"}).selectExpr("count(*)")))
        .containsExactly("7");
  }

  @ParameterizedTest
  @ValueSource(strings = {"struct(id)", "array(id)", "binary(string(id))", "map(1, id)"})
  void anIdOfAnyTypeOrdersTies(String id) {
    Dataset<Row> stored = spark.range(200).selectExpr(id + " AS id", "array(1, 1) AS v");
    Set<List<String>> answers = new HashSet<>();
    for (int partitions : new int[] {1, 3}) {
      spark.conf().set("spark.tensor.broadcastBytes", partitions == 1 ? "64m" : "0");
      Dataset<Row> pairs =
          Tensors.nearest(stored.limit(1), stored.repartition(partitions), "v", "v", 5, "l2");
      answers.add(Queries.rows(pairs.selectExpr("rank", "string(match.id)").sort("rank")));
    }

    assertThat(answers).singleElement().asInstanceOf(LIST).hasSize(5);
  }

  @Test
  @Tag("slow")
  void aPartitionMayBeLargerThanTheHeap(@TempDir Path folder) throws Exception {
    Path log = folder.resolve("log");
    Process job =
        OwnJvm.command(List.of("-Xmx512m", "-XX:+ExitOnOutOfMemoryError"), SmallHeapJob.class)
            .redirectOutput(log.toFile())
            .start();

    assertThat(job.waitFor()).as(Files.readString(log)).isZero();
  }

  static final class SmallHeapJob {
    private SmallHeapJob() {}

    public static void main(String[] arguments) throws IOException {
      try (SparkSession spark = TestSpark.on("jvm")) {
        Dataset<Row> wide =
            spark
                .range(0, 600, 1, 1)
                .selectExpr("array(id) AS v", "binary(repeat('x', 1000000 + int(id))) AS b");
        Dataset<Row> pairs = Tensors.nearest(wide.where("id % 200 = 199"), wide, "v", "v", 1, "l2");

        assertThat(Queries.rows(pairs.selectExpr("count_if(query.b = match.b)")))
            .containsExactly("3");
      }
    }
  }

  @Test
  void anEmptySideGivesNoRows() {
    spark.conf().set("spark.tensor.broadcastBytes", "0");
    Dataset<Row> some = table(spark, STORED, 2);

    assertThat(Tensors.nearest(some, some.limit(0), "v", "v", 1, "dot").count()).isZero();
    assertThat(Tensors.nearest(some.limit(0), some, "v", "v", 1, "dot").count()).isZero();
  }

  @Test
  void theQueriesMayBeAStream(@TempDir Path folder) throws Exception {
    table(spark, QUERIES, 2).write().parquet(folder + "/in");
    Dataset<Row> stream =
        spark.readStream().schema(SCHEMA).option("maxFilesPerTrigger", 1).parquet(folder + "/in");
    StreamingQuery running =
        brief(Tensors.nearest(stream, table(spark, STORED, 2), "v", "v", 2, "l2"))
            .toDF("a", "b", "c", "d")
            .writeStream()
            .format("memory")
            .queryName("streamed_pairs")
            .start();
    running.processAllAvailable();
    running.stop();

    assertThat(Queries.rows(spark.table("streamed_pairs")))
        .containsExactlyInAnyOrderElementsOf(naive(QUERIES, 2, (query, row) -> true));
    assertThatThrownBy(() -> Tensors.nearest(stream, stream, "v", "v", 1, "l2"))
        .hasMessageContaining("only the queries may be one");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
      array(id, 1L, 2L) | 'v' | a query has length 3, but a stored vector has length 2
      sequence(0L, id) | 'v' | in the queries: one vector has length 1, and another has length 2
      array(id, double('nan')) | 'v' | in the queries: a vector holds NaN
      array(id, double('-inf')) | 'v' | a vector holds Infinity
      array(id, 1e200) | 'v' | largest magnitude is 1.0E200
      tensor(array(array(id, 1L))) | 'v' | the shape is [1, 2]; use tensor_reshape
      array(0.5d, id) | 'v', metric => 'hamming' | packed into integers, but a vector is float64
      id | 'v' | column v is BIGINT; it must hold tensors
      array(id) | 'w' | `w` cannot be resolved
      array(id) | 'v', 'w' | in the stored side: [UNRESOLVED_COLUMN
      array(1, 2) | 'v', metric => 'hamming' | a query has 64 bits, but a stored vector has 128 bits
      X'01' | 'v' | column v is BINARY; it must hold tensors
      array(id) | k => 1, 'v' | argument 4 has no name
      array(id) | string(rand()) | query_column must be a constant
      array(id) | 'v', k => 0 | k is 0; it must be from 1
      array(id) | 'v', k => 1.5 | k is 1.5BD; it must be an integer
      array(id) | 'v', metric => 'l1' | use one of [cosine, dot, l2, hamming]
      array(id) | 'v', equal_on => 'v' | column v is ARRAY<BIGINT> in the queries
      array(id) | 'v', top => 3 | top is given twice, or is not in tensor_nearest(
      array(id) | 3 | query_column is 3; it must be a name in quotes
      """)
  void badInputIsNamed(String vector, String arguments, String message) {
    spark.range(0, 3, 1, 1).selectExpr(vector + " AS v").createOrReplaceTempView("bad");
    spark.range(3).selectExpr("array(id, 1L) AS v").createOrReplaceTempView("good");

    assertThatThrownBy(
            () ->
                spark
                    .sql("SELECT * FROM tensor_nearest(TABLE(bad), TABLE(good), " + arguments + ")")
                    .collect())
        .hasMessageContaining(message);
  }
}
