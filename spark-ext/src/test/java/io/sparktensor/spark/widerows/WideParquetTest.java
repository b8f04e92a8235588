package io.sparktensor.spark.widerows;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.UUID;
import java.util.stream.Stream;
import org.apache.parquet.hadoop.ParquetFileReader;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.io.LocalInputFile;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** What the rule tells Spark's own Parquet reader and writer, and where it keeps out. */
class WideParquetTest {
  private static final String BATCH_ROWS = "spark.sql.parquet.columnarReaderBatchSize";
  private static final String STATISTICS = "parquet.column.statistics.enabled";
  private static final String BYTES = "binary(repeat(lpad(id, 10, '0'), %d))";

  private final SparkSession spark = TestSpark.on("jvm");

  @TempDir Path folder;

  private static String tensor(int bytes) {
    return "tensor_from_bytes(%s, 'uint8', array(%d))"
        .formatted(BYTES.formatted(bytes / 10), bytes);
  }

  private Dataset<Row> rows(int count, String... columns) {
    return spark.range(0, count, 1, 1).selectExpr(columns);
  }

  private String save(Dataset<Row> rows) {
    String path = folder.resolve(UUID.randomUUID().toString()).toString();
    rows.write().parquet(path);
    return path;
  }

  private static List<BlockMetaData> rowGroups(String path) {
    try (Stream<Path> files = Files.list(Path.of(path))) {
      Path file = files.filter(each -> each.toString().endsWith(".parquet")).findFirst().get();
      try (ParquetFileReader reader = ParquetFileReader.open(new LocalInputFile(file))) {
        return reader.getRowGroups();
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static List<String> withoutStatistics(String path) {
    return rowGroups(path).get(0).getColumns().stream()
        .filter(column -> column.getStatistics().isEmpty())
        .map(column -> column.getPath().toDotString())
        .toList();
  }

  /** The rows of the first batch that the query's scan really gives. */
  private static int batchRows(Dataset<Row> query) {
    return firstBatchRows(Plans.nodes(query, "FileSourceScanExec").get(0));
  }

  private static int firstBatchRows(SparkPlan scan) {
    return scan.executeColumnar().toJavaRDD().map(batch -> batch.numRows()).first();
  }

  @Test
  void onlyTensorsBytesLoseTheirStatistics() {
    Dataset<Row> rows =
        rows(3, "id", tensor(10) + " AS t")
            .selectExpr(
                "id",
                "t AS `An Image`",
                "struct(t AS Inner) AS s",
                "array(t) AS a",
                "map(id, t) AS m",
                "struct(t.data, id) AS other");
    assertThat(withoutStatistics(save(rows)))
        .containsExactly(
            "An Image.data", "s.Inner.data", "a.list.element.data", "m.key_value.value.data");
    assertThat(withoutStatistics(save(rows.select("id", "other")))).isEmpty();
    assertThat(withoutStatistics(save(rows(3, tensor(10) + " AS `a.b`")))).contains("a.b.data");
  }

  @Test
  void aSessionCanTurnItOff() {
    String path = save(rows(100, tensor(100_000) + " AS t"));
    assertThat(batchRows(spark.read().parquet(path))).isLessThan(50);
    spark.conf().set("spark.tensor.fitWideRows", false);

    assertThat(batchRows(spark.read().parquet(path))).isEqualTo(100);
    assertThat(withoutStatistics(save(rows(3, tensor(10) + " AS t")))).isEmpty();
  }

  @Test
  void aTableIsWrittenInTheSameWay() {
    String table = "wide_parquet";
    String path = folder.resolve(table).toString();
    Dataset<Row> rows = rows(3, "id", tensor(10) + " AS Image");
    try {
      spark.sql(
          "CREATE TABLE %s (%s) USING parquet LOCATION '%s'"
              .formatted(table, rows.schema().toDDL(), path));
      rows.write().insertInto(table);
      assertThat(withoutStatistics(path)).containsExactly("Image.data");
    } finally {
      spark.sql("DROP TABLE IF EXISTS " + table);
    }
  }

  @Test
  void theUsersWriteOptionsStand() {
    Dataset<Row> rows = rows(3, tensor(10) + " AS t", tensor(10) + " AS u");
    String path = folder.resolve("option").toString();
    rows.write().option(STATISTICS + "#t.data", true).parquet(path);
    assertThat(withoutStatistics(path)).containsExactly("u.data");
    spark.conf().set(STATISTICS, true);
    assertThat(withoutStatistics(save(rows))).isEmpty();
  }

  @Test
  void aFirstRowOfNullDoesNotHideTheWidthOfTheRest() {
    spark.conf().set("parquet.block.size", 1 << 20);
    spark.conf().set("spark.sql.parquet.compression.codec", "none");
    String path = save(rows(9, "IF(id > 0, %s, NULL) AS t".formatted(tensor(600_000))));
    assertThat(rowGroups(path)).allMatch(group -> group.getRowCount() <= 3);
  }

  @Test
  void batchesFitWideRowsAndLeaveOtherTablesAlone() {
    String wide = save(rows(20, "id", tensor(600_000) + " AS t"));
    String bytes = save(rows(20, BYTES.formatted(60_000) + " AS b"));
    String narrow = save(rows(5000, tensor(100) + " AS t"));
    List<Integer> sizes = new ArrayList<>();
    sizes.add(batchRows(spark.read().parquet(wide)));
    sizes.add(batchRows(spark.read().parquet(wide).select("t.data")));
    sizes.add(
        batchRows(
            spark.read().parquet(bytes).selectExpr("tensor_from_bytes(b, 'int8', array(600000))")));
    sizes.add(batchRows(spark.read().parquet(bytes)));
    sizes.add(batchRows(spark.read().parquet(narrow)));
    for (int most : List.of(11, 2)) {
      spark.conf().set(BATCH_ROWS, most);
      sizes.add(batchRows(spark.read().parquet(wide)));
    }
    assertThat(sizes).containsExactly(6, 6, 6, 20, 4096, 6, 2);
  }

  @Test
  void onlyTheColumnsThatAreReadCount() {
    Dataset<Row> wide =
        spark.read().parquet(save(rows(20, "id", "array(id) AS a", tensor(600_000) + " AS t")));
    assertThat(
            List.of(
                batchRows(wide.select("id")),
                batchRows(wide.where("id >= 0").selectExpr("t.shape", "tensor_sum(a)")),
                batchRows(wide.where("length(t.data) > 0").select("id"))))
        .containsExactly(20, 20, 6);
  }

  @Test
  void anyTensorFunctionAndEitherTypeOfShapeCount() {
    Dataset<Row> bytes = spark.read().parquet(save(rows(20, BYTES.formatted(60_000) + " AS b")));
    Dataset<Row> longs =
        spark
            .read()
            .parquet(
                save(
                    bytes.selectExpr(
                        "struct('uint8' AS dtype, array(600000L) AS shape, b AS data) AS t")));
    Dataset<Row> arrays =
        spark.read().parquet(save(rows(20, "sequence(id * 75000, id * 75000 + 74999) AS a")));
    assertThat(
            Stream.of(
                    longs,
                    bytes.selectExpr("tensor_decode_npy(b)"),
                    arrays.selectExpr("tensor_sum_agg(a)"))
                .map(WideParquetTest::batchRows))
        .containsExactly(6, 6, 6);
  }

  @Test
  void aSubquerysScanIsFittedToo() {
    spark.read().parquet(save(rows(20, tensor(600_000) + " AS t"))).createOrReplaceTempView("wide");
    spark.conf().set("spark.sql.adaptive.enabled", false);
    SparkPlan subquery =
        spark
            .sql("SELECT (SELECT max(crc32(t.data)) FROM wide)")
            .queryExecution()
            .executedPlan()
            .subqueriesAll()
            .head();
    assertThat(firstBatchRows(subquery.collectLeaves().head())).isEqualTo(6);
  }

  @Test
  void onlyThePartitionsThatAreReadCount() {
    String path = folder.resolve("partitioned").toString();
    spark
        .range(0, 20_000, 1, 5)
        .selectExpr("tensor_from_bytes(binary(sha2(id || '', 512)), 'uint8', array(128)) AS t")
        .write()
        .parquet(path + "/kind=small");
    rows(8, tensor(600_000) + " AS t").write().parquet(path + "/kind=big");
    Dataset<Row> table = spark.read().parquet(path);
    assertThat(batchRows(table.where("kind = 'big' AND t IS NOT NULL"))).isEqualTo(6);
    assertThat(batchRows(table.where("kind = 'small'"))).isEqualTo(4000);
  }

  @Test
  void aFittedScanKeepsTheSessionsSettingsAndItsOptions() throws IOException {
    String path = save(rows(20, "id", tensor(600_000) + " AS t"));
    Files.writeString(Path.of(path, "damaged.parquet"), "not Parquet");
    spark.conf().set("spark.sql.caseSensitive", true);
    Dataset<Row> rows =
        spark
            .read()
            .option("ignoreCorruptFiles", true)
            .schema("ID bigint, t struct<dtype string, shape array<int>, data binary>")
            .parquet(path);
    assertThat(batchRows(rows)).isEqualTo(6);
    Row counts = rows.selectExpr("count(ID)", "sum(length(t.data))").first();
    assertThat(List.of(counts.getLong(0), counts.getLong(1))).containsExactly(0L, 12_000_000L);
  }
}
