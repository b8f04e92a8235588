package io.sparktensor.spark.catalyst;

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
import org.apache.spark.sql.execution.FileSourceScanExec;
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
    var scan = (FileSourceScanExec) Plans.nodes(query, "FileSourceScanExec").get(0);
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
    spark.conf().set(BATCH_ROWS, 11);
    sizes.add(batchRows(spark.read().parquet(wide)));
    assertThat(sizes).containsExactly(6, 6, 6, 20, 4096, 11);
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
