package io.sparktensor.spark.source;

import static io.sparktensor.spark.source.Failures.messageOf;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.format.parquet.ParquetFiles;
import io.sparktensor.spark.format.parquet.ParquetFiles.Stored;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.parquet.column.ParquetProperties.WriterVersion;
import org.apache.parquet.crypto.ColumnEncryptionProperties;
import org.apache.parquet.crypto.FileEncryptionProperties;
import org.apache.parquet.hadoop.metadata.ColumnPath;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ParquetSplitTest {
  private static final List<ParquetFiles.Settings> ENCODINGS =
      List.of(
          writer -> writer.withCompressionCodec(CompressionCodecName.SNAPPY),
          writer -> writer.withDictionaryEncoding(false).withPageSize(1024),
          writer -> writer.withDictionaryPageSize(700).withPageRowCountLimit(3),
          writer ->
              writer
                  .withWriterVersion(WriterVersion.PARQUET_2_0)
                  .withDictionaryEncoding(false)
                  .withCompressionCodec(CompressionCodecName.ZSTD),
          writer ->
              writer
                  .withWriterVersion(WriterVersion.PARQUET_2_0)
                  .withByteStreamSplitEncoding(true)
                  .withDictionaryEncoding(false)
                  .withRowGroupRowCountLimit(7)
                  .withCompressionCodec(CompressionCodecName.GZIP));

  @TempDir Path folder;
  private final SparkSession spark = TestSpark.on("jvm");
  private final Random random = new Random(3);

  @Test
  void everyDtypeReadsInEveryEncoding() throws IOException {
    Map<String, Tensor> expected = new HashMap<>();
    int files = 0;
    for (DType dtype : DType.values()) {
      for (ParquetFiles.Settings encoding : ENCODINGS) {
        boolean fixed = random.nextBoolean();
        String name = files++ + ".parquet";
        List<Stored> rows = new ArrayList<>();
        for (int id = 0; id < 30; id++) {
          int[] shape = {fixed ? 9 : random.nextInt(10), 5};
          byte[] data = ParquetFiles.elements(dtype, shape[0] * 5, random);
          boolean absent = random.nextInt(5) == 0;
          rows.add(absent ? null : new Stored(data, shape));
          expected.put(name + id, absent ? null : Tensor.fromBytes(data, dtype, shape));
        }
        ParquetFiles.write(folder.resolve(name), dtype, fixed, "{\"shape\":[9,5]}", rows, encoding);
      }
    }
    spark.conf().set("spark.tensor.batchBytes", "1k");

    Map<String, Tensor> found = new HashMap<>();
    for (Row row :
        read(folder).selectExpr("concat(_metadata.file_name, id)", "x").collectAsList()) {
      found.put(row.getString(0), row.isNullAt(1) ? null : Tensor.fromRow(row.getStruct(1)));
    }
    assertThat(found).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aPermutationGivesNumpysTranspose(boolean fixed) throws IOException {
    byte[] data = Tensor.of(IntStream.range(0, 24).toArray()).toBytes();
    Path file =
        ParquetFiles.write(
            folder.resolve("a.parquet"),
            DType.INT32,
            fixed,
            "{\"shape\":[2,3,4],\"permutation\":[2,0,1]}",
            List.of(new Stored(data, 2, 3, 4)),
            writer -> writer);

    int[] transposed = {
      0, 4, 8, 12, 16, 20, 1, 5, 9, 13, 17, 21, 2, 6, 10, 14, 18, 22, 3, 7, 11, 15, 19, 23
    };
    assertThat(Tensor.fromRow(read(file).first().getAs("x")))
        .isEqualTo(Tensor.of(transposed).reshape(4, 2, 3));
  }

  @Test
  void splitsShareRowGroupsAndBatchesAreCutByBytes() throws IOException {
    List<Stored> rows = vectors(1000);
    Path file =
        write(
            "a.parquet", rows, writer -> writer.withPageSize(1024).withRowGroupRowCountLimit(100));
    spark.conf().set("spark.sql.files.maxPartitionBytes", Files.size(file) / 4);
    spark.conf().set("spark.tensor.batchBytes", 768 * 4 * 30);

    List<Row> found = read(file).selectExpr("id", "x.data", "spark_partition_id()").collectAsList();

    assertThat(found.stream().map(row -> row.getLong(0)).sorted())
        .containsExactlyElementsOf(LongStream.range(0, 1000).boxed().toList());
    for (Row row : found) {
      assertThat(Arrays.mismatch(row.<byte[]>getAs(1), rows.get((int) row.getLong(0)).data()))
          .isEqualTo(-1);
    }
    assertThat(found.stream().map(row -> row.getInt(2)).distinct()).hasSizeGreaterThan(3);
    assertThat(batchRows(read(file))).containsOnly(30, 10);
  }

  @Test
  void aRepeatedWideValueBesideTheTensorsCutsBatchesToo() {
    String path = folder.resolve("wide").toString();
    spark.range(0, 200, 1, 1).selectExpr("repeat('x', 10000) AS text").write().parquet(path);
    spark.conf().set("spark.tensor.batchBytes", 105_000);

    assertThat(batchRows(read(Path.of(path)))).containsOnly(10);
  }

  @Test
  void eachRowGroupCutsItsOwnBatches() {
    String path = folder.resolve("uneven").toString();
    spark
        .range(0, 300, 1, 1)
        .selectExpr("repeat('x', IF(id DIV 100 = 1, 10000, 1)) AS text")
        .write()
        .option("parquet.block.row.count.limit", 100)
        .parquet(path);
    spark.conf().set("spark.tensor.batchBytes", 510_000);

    assertThat(batchRows(read(Path.of(path)))).containsExactly(100, 50, 50, 100);
    assertThat(read(Path.of(path)).selectExpr("sum(length(text))").first().getLong(0))
        .isEqualTo(1_000_200);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void whatSparkWroteReadsAsSparkReadsIt(boolean legacy) {
    spark.conf().set("spark.sql.parquet.writeLegacyFormat", legacy);
    spark
        .conf()
        .set("spark.sql.parquet.datetimeRebaseModeInWrite", legacy ? "LEGACY" : "CORRECTED");
    spark.conf().set("spark.sql.parquet.int96RebaseModeInWrite", legacy ? "LEGACY" : "CORRECTED");
    spark.conf().set("spark.sql.codegen.wholeStage", !legacy);
    spark.conf().set("spark.tensor.batchBytes", "4k");
    Dataset<Row> table =
        spark
            .range(0, 300, 1, 1)
            .selectExpr(
                "id",
                "IF(id % 7 = 0, NULL, tensor(sequence(0, id))) AS t",
                "date_add(DATE'1500-01-01', int(id)) AS day",
                "TIMESTAMP'1200-01-01 10:00:00' AS moment",
                "tensor(id % 3, 'uint8') AS scalar",
                "IF(id % 5 = 0, NULL, named_struct('a', id, 'b', array(string(id)))) AS nested",
                "map(id, decimal(id)) AS pairs");
    table.write().parquet(folder.resolve("part=1").toString());
    table.drop("t", "day").write().parquet(folder.resolve("part=2").toString());

    Dataset<Row> ours = read(folder);
    Dataset<Row> sparks = spark.read().parquet(folder.toString());

    assertThat(ours.schema()).isEqualTo(sparks.schema());
    assertThat(ours.columns()).contains("t", "day");
    assertThat(ours.toJSON().collectAsList())
        .hasSize(600)
        .containsExactlyInAnyOrderElementsOf(sparks.toJSON().collectAsList());
  }

  @Test
  void aQueryWithoutTheTensorsDoesNotReadThem() throws IOException {
    Path file = write("a.parquet", vectors(20), writer -> writer);
    byte[] bytes = Files.readAllBytes(file);
    Arrays.fill(bytes, bytes.length / 4, bytes.length / 2, (byte) 0xff);
    Files.write(file, bytes);

    assertThat(read(file).count()).isEqualTo(20);
    assertThat(read(file).selectExpr("sum(id)").first().getLong(0)).isEqualTo(190);
    assertThat(messageOf(() -> read(file).collectAsList()))
        .contains("a.parquet", "column 'x'", "checksum");
  }

  @Test
  void badFilesAreRefusedOrSkipped() throws IOException {
    byte[] whole = Files.readAllBytes(write("good.parquet", vectors(3), writer -> writer));
    Path cut = Files.write(folder.resolve("cut.parquet"), Arrays.copyOf(whole, whole.length / 2));
    Path unfilled =
        ragged("short.parquet", new Stored(new byte[5], 2, 3), new Stored(new byte[6], 2, 3));
    Path overfilled = ragged("long.parquet", new Stored(new byte[7], 2, 3));
    Path giant = ragged("giant.parquet", new Stored(new byte[6], 40000, 40000));

    assertThat(messageOf(() -> read(cut))).contains("cut.parquet", "truncated");
    assertThat(messageOf(() -> read(unfilled).collectAsList()))
        .contains("short.parquet", "column 'x'", "[2, 3] has 6 elements, but the data has 5");
    assertThat(messageOf(() -> read(overfilled).collectAsList())).contains("the data has 7");
    assertThat(messageOf(() -> read(giant).collectAsList())).contains("40000", "the data has 6");
    assertThat(
            spark
                .read()
                .format("tensor")
                .option("ignoreCorruptFiles", true)
                .load(folder.toString())
                .collectAsList())
        .hasSize(3);
  }

  @Test
  void aStructWhoseDataDoesNotFillItsShapeIsRefused() {
    Path path = folder.resolve("struct");
    spark
        .sql("SELECT named_struct('data', X'0102', 'shape', array(3L), 'dtype', 'int8') AS t")
        .write()
        .parquet(path.toString());

    assertThat(messageOf(() -> read(path).collectAsList()))
        .contains("column 't'", "int8 [3] takes 3 bytes, but the data has 2");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {
        "id = 250 | 1 | 100",
        "id >= 150 AND id < 250 | 100 | 200",
        "id IN (5, 995) OR id < 0 | 2 | 200",
        "NOT (id < 900) | 100 | 100",
        "id IS NULL | 0 | 0",
        "id % 500 = 0 | 2 | 1000"
      })
  void filtersSkipRowGroups(String filter, int found, int scanned) throws IOException {
    List<Stored> rows = vectors(1000);
    Path file = write("a.parquet", rows, writer -> writer.withRowGroupRowCountLimit(100));
    spark.conf().set("spark.sql.files.maxPartitionBytes", Files.size(file) / 3);

    for (boolean pushDown : new boolean[] {true, false}) {
      spark.conf().set("spark.sql.parquet.filterPushdown", pushDown);
      Dataset<Row> query =
          read(file).where(filter).selectExpr("id", "x.data", "_metadata.file_name");
      assertThat(query.collectAsList())
          .hasSize(found)
          .allSatisfy(
              row -> {
                assertThat(row.<byte[]>getAs(1)).isEqualTo(rows.get((int) row.getLong(0)).data());
                assertThat(row.getString(2)).isEqualTo("a.parquet");
              });
      assertThat(Plans.metric(Plans.nodes(query, "FileSourceScanExec").get(0), "numOutputRows"))
          .isEqualTo(pushDown ? scanned : 1000);
    }
  }

  @Test
  void aNanThatTheStatisticsLeaveOutIsStillFound() {
    Dataset<Row> table = read(Path.of(Tables.resource("tables/nan.parquet")));
    assertThat(table.where("x > 5").collectAsList())
        .map(Row::mkString)
        .containsExactly("NaN", "9.0");
    assertThat(table.where("x != 1").count()).isEqualTo(3);
    assertThat(table.where("x = double('NaN')").count()).isOne();
    assertThat(batchRows(table.where("x < 2"))).containsExactly(2);
  }

  @Test
  void aBoundBetweenTwoMillisecondsLosesNoRow() {
    String path = folder.resolve("times").toString();
    spark.conf().set("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MILLIS");
    spark.range(0, 3, 1, 3).selectExpr("id", "timestamp_millis(id) AS at").write().parquet(path);
    Map.of("<", List.of(0L, 1L), "<>", List.of(0L, 1L, 2L), ">=", List.of(2L))
        .forEach(
            (operator, ids) ->
                assertThat(
                        read(Path.of(path))
                            .where("at " + operator + " timestamp_micros(1500)")
                            .collectAsList())
                    .map(row -> row.getLong(0))
                    .containsExactlyInAnyOrderElementsOf(ids));
  }

  @Test
  void encryptionIsNamedAndCostsNoOtherColumn() throws IOException {
    byte[] key = "0123456789abcdef".getBytes(StandardCharsets.US_ASCII);
    ColumnPath leaf = ColumnPath.get("x", "list", "element");
    Map<ColumnPath, ColumnEncryptionProperties> tensors =
        Map.of(leaf, ColumnEncryptionProperties.builder(leaf).withKey(key).build());
    Path whole = encrypted("whole", FileEncryptionProperties.builder(key));
    Path all = encrypted("all", FileEncryptionProperties.builder(key).withPlaintextFooter());
    Path some =
        encrypted(
            "some",
            FileEncryptionProperties.builder(key)
                .withPlaintextFooter()
                .withEncryptedColumns(tensors));
    spark.conf().set("spark.sql.files.ignoreCorruptFiles", true);

    assertThat(messageOf(() -> read(whole))).contains("whole: the Parquet file is encrypted");
    assertThat(messageOf(read(all).where("id > 100")::count))
        .contains("all: column 'id': it is encrypted");
    assertThat(messageOf(read(some)::collect)).contains("some: column 'x': it is encrypted");
    assertThat(read(some).selectExpr("sum(id)").first().getLong(0)).isEqualTo(3);
  }

  private Path encrypted(String name, FileEncryptionProperties.Builder how) throws IOException {
    return write(name, vectors(3), writer -> writer.withEncryption(how.build()));
  }

  private List<Stored> vectors(int count) {
    return Stream.generate(() -> new Stored(ParquetFiles.elements(DType.FLOAT32, 768, random), 768))
        .limit(count)
        .toList();
  }

  private Path write(String name, List<Stored> rows, ParquetFiles.Settings settings)
      throws IOException {
    return ParquetFiles.write(
        folder.resolve(name), DType.FLOAT32, true, "{\"shape\":[768]}", rows, settings);
  }

  private Path ragged(String name, Stored... rows) throws IOException {
    return ParquetFiles.write(
        folder.resolve(name), DType.INT8, false, "{}", List.of(rows), writer -> writer);
  }

  private Dataset<Row> read(Path path) {
    return spark.read().format("tensor").load(path.toString());
  }

  private static List<Integer> batchRows(Dataset<Row> scan) {
    return scan.queryExecution()
        .sparkPlan()
        .collectLeaves()
        .head()
        .executeColumnar()
        .toJavaRDD()
        .map(ColumnarBatch::numRows)
        .collect();
  }
}
