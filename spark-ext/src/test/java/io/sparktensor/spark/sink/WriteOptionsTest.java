package io.sparktensor.spark.sink;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.TestSpark;
import java.io.File;
import java.io.StringWriter;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import org.apache.logging.log4j.Level;
import org.apache.logging.log4j.LogManager;
import org.apache.logging.log4j.core.Logger;
import org.apache.logging.log4j.core.appender.WriterAppender;
import org.apache.spark.sql.DataFrameWriter;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.StreamingQuery;
import org.apache.spark.sql.util.ArrowUtils;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The Python tests have NumPy and PyArrow read the compressed files. */
class WriteOptionsTest {
  private final SparkSession spark = TestSpark.on("jvm");
  private final StringWriter log = new StringWriter();
  private final Logger logger = (Logger) LogManager.getLogger(WriteOptions.class);
  private final WriterAppender appender =
      WriterAppender.newBuilder().setName("warnings").setTarget(log).build();

  @TempDir Path folder;

  @BeforeEach
  void listen() {
    appender.start();
    logger.addAppender(appender);
    logger.setAdditive(false);
    logger.setLevel(Level.WARN);
  }

  @AfterEach
  void stopListening() {
    logger.removeAppender(appender);
  }

  private List<String> warnings() {
    return log.toString().lines().toList();
  }

  private Dataset<Row> rows() {
    return spark.range(0, 4, 1, 1).selectExpr("tensor(array_repeat(id, 1000)) AS tensor");
  }

  private DataFrameWriter<Row> writer(Dataset<Row> rows) {
    return rows.write().format("tensor").mode("overwrite");
  }

  private long writtenBytes() {
    return Stream.of(folder.toFile().listFiles((parent, name) -> name.startsWith("part-")))
        .mapToLong(File::length)
        .sum();
  }

  private Dataset<Row> readBack() {
    return spark.read().format("tensor").load(folder.toString());
  }

  private static List<String> digests(Dataset<Row> rows) {
    return rows.selectExpr("tensor.shape", "md5(tensor.data)").collectAsList().stream()
        .map(Row::toString)
        .toList();
  }

  @ParameterizedTest
  @CsvSource({
    "arrow, LZ4, true",
    "arrow, zstd, true",
    "npz, deflate, true",
    "arrow, none, false",
    "npz, uncompressed, false",
    "npy, none, false"
  })
  void aCompressionThatTheFormatHasIsApplied(String format, String name, boolean shrinks) {
    writer(rows()).option("format", format).option("Compression", name).save(folder.toString());

    assertThat(writtenBytes() < 4 * 1000 * Long.BYTES).isEqualTo(shrinks);
    assertThat(digests(readBack())).isEqualTo(digests(rows()));
    assertThat(warnings()).isEmpty();
  }

  @ParameterizedTest
  @ValueSource(strings = {"lz4", "zstd"})
  void aCompressedFileIsBegunAgainWhenAShapeChanges(String name) {
    String length = "IF(id = 19, 1048579, 1048576)";
    Dataset<Row> rows =
        spark
            .range(0, 20, 1, 1)
            .selectExpr(
                "IF(id = 3, NULL, named_struct('dtype', 'uint8', 'shape', array(%1$s), 'data',"
                        .formatted(length)
                    + " binary(rpad(string(id), %1$s, 'abcdefg')))) AS tensor".formatted(length));
    long memory = ArrowUtils.rootAllocator().getAllocatedMemory();

    writer(rows).option("compression", name).save(folder.toString());

    assertThat(writtenBytes()).isLessThan(1 << 20);
    assertThat(digests(readBack())).isEqualTo(digests(rows));
    assertThat(ArrowUtils.rootAllocator().getAllocatedMemory()).isEqualTo(memory);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          arrow | snappy | one of [none, lz4, zstd]
          arrow | deflate | one of [none, lz4, zstd]
          npz | zstd | one of [none, deflate]
          npy | gzip | format arrow or npz
          safetensors | zstd | format arrow or npz
          """)
  void anyOtherCompressionGivesOneWarningAndPlainFiles(String format, String name, String wayOut) {
    for (int write = 0; write < 2; write++) {
      writer(rows()).option("format", format).option("compression", name).save(folder.toString());
    }

    assertThat(warnings())
        .containsExactly(
            "option compression: %s has no '%s', so the files are not compressed; use %s"
                .formatted(format, name, wayOut));
    assertThat(writtenBytes()).isGreaterThan(4 * 1000 * Long.BYTES);
    assertThat(digests(readBack())).isEqualTo(digests(rows()));
  }

  @Test
  void onlyOptionsWithoutEffectAreNamed() {
    writer(rows().selectExpr("tensor", "1 AS part"))
        .partitionBy("part")
        .option("maxRecordsPerFile", 10)
        .option("partitionOverwriteMode", "dynamic")
        .option("timeZone", "UTC")
        .option("mapreduce.fileoutputcommitter.marksuccessfuljobs", false)
        .option("header", true)
        .option("parquet.block.size", 1024)
        .save(folder.toString());

    assertThat(warnings())
        .containsExactly(
            "options header, parquet.block.size have no effect on a write; beside Spark's options"
                + " for files, it takes format, compression");
  }

  @Test
  void aTablesOptionsForReadingAreNotNamed() {
    spark.sql("CREATE TABLE whole USING tensor OPTIONS (split false) AS SELECT tensor(1) AS t");
    try {
      spark.sql("INSERT INTO whole SELECT tensor(2)");
      assertThat(spark.table("whole").count()).isEqualTo(2);
    } finally {
      spark.sql("DROP TABLE whole");
    }

    assertThat(warnings()).isEmpty();
  }

  @Test
  void aStreamWarnsOnceAndNotOfItsOwnOptions() throws Exception {
    Path input = Files.createDirectory(folder.resolve("in"));
    for (String name : List.of("a", "b")) {
      Files.writeString(input.resolve(name), name);
    }
    StreamingQuery query =
        spark
            .readStream()
            .option("maxFilesPerTrigger", 1)
            .text(input.toString())
            .writeStream()
            .format("tensor")
            .queryName("lines")
            .option("checkpointLocation", folder + "/checkpoint")
            .option("retention", "1d")
            .option("lineSep", "\n")
            .start(folder + "/out");
    try {
      query.processAllAvailable();
    } finally {
      query.stop();
    }

    assertThat(spark.read().format("tensor").load(folder + "/out").count()).isEqualTo(2);
    assertThat(warnings()).singleElement().asString().startsWith("option linesep has no effect");
  }
}
