package io.sparktensor.spark.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.spark.testing.Queries;
import io.sparktensor.spark.testing.TestSpark;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.GZIPOutputStream;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.apache.commons.compress.archivers.tar.TarArchiveOutputStream;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.streaming.DataStreamWriter;
import org.apache.spark.sql.streaming.Trigger;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/**
 * Shards and image files, read and written. Python's tests read what is written with tarfile and
 * Pillow.
 */
class WebDatasetTest {
  private static final String IMAGE = "tensor(array(array(array(id, 2, 3))), 'uint8')";

  private final SparkSession spark = TestSpark.on("jvm");

  @TempDir Path folder;

  /** Takes names and their texts in turn. */
  private static byte[] tar(String... members) throws IOException {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (TarArchiveOutputStream tar = new TarArchiveOutputStream(file, "UTF-8")) {
      for (int at = 0; at < members.length; at += 2) {
        byte[] content = members[at + 1].getBytes(StandardCharsets.UTF_8);
        TarArchiveEntry entry = new TarArchiveEntry(members[at]);
        entry.setSize(content.length);
        tar.putArchiveEntry(entry);
        tar.write(content);
        tar.closeArchiveEntry();
      }
    }
    return file.toByteArray();
  }

  private DataFrameReader reader() {
    return spark.read().format("tensor");
  }

  private String save(String name, byte[] file) throws IOException {
    return Files.write(folder.resolve(name), file).toString();
  }

  private void write(Dataset<Row> rows, String format) {
    rows.write()
        .mode("overwrite")
        .format("tensor")
        .option("format", format)
        .save(folder.toString());
  }

  @Test
  void aShardAsToolsMakeItReadsLikeACleanOne() throws IOException {
    byte[] shard =
        tar(
            "README",
            "no extension",
            "./BM/._é.cls",
            "macOS",
            "./BM/é.CLS",
            " 7\n",
            "./BM/é.txt",
            "café",
            "b.bin",
            "\1");
    ByteArrayOutputStream zipped = new ByteArrayOutputStream();
    try (OutputStream zip = new GZIPOutputStream(zipped)) {
      zip.write(shard);
    }
    for (byte[] file : List.of(shard, zipped.toByteArray())) {
      assertThat(
              Queries.rows(
                  reader().load(save("a", file)).selectExpr("key", "cls + 1", "txt", "hex(bin)")))
          .containsExactly("./BM/é 8 café null", "b null null 01");
    }
  }

  @Test
  void eachSampleIsReadOnceAndMergingFindsEveryExtension() throws IOException {
    save("0.tar", tar());
    save(
        "1.tar",
        tar(
            IntStream.range(0, 5000)
                .boxed()
                .flatMap(id -> Stream.of(id + (id == 4000 ? ".txt" : ".cls"), "" + id))
                .toArray(String[]::new)));
    save("2.tar", tar("z.json", "{}"));
    spark.conf().set("spark.sql.files.maxPartitionBytes", "1m");
    assertThat(reader().load(folder.toString()).columns()).containsExactly("path", "key", "cls");
    Dataset<Row> all = reader().option("mergeSchema", true).load(folder.toString());
    assertThat(Queries.rows(all.selectExpr("count(*)", "sum(cls)", "max(txt)", "max(json)")))
        .containsExactly("5001 12493500 4000 {}");
  }

  @Test
  void generatedKeysDifferAcrossPartitionFolders() {
    spark
        .range(0, 6, 1, 1)
        .selectExpr("id AS cls", "id % 2 AS half")
        .write()
        .mode("overwrite")
        .format("tensor")
        .option("format", "webdataset")
        .partitionBy("half")
        .save(folder.toString());

    assertThat(reader().load(folder.toString()).select("key").distinct().count()).isEqualTo(6);
  }

  @Test
  void aCutAnywhereIsRefused() throws IOException {
    byte[] shard = tar("a.cls", "1", "b.cls", "2");
    for (int length : new int[] {512, 513, 1024, 1100, 1536, 2048, 2100}) {
      String file = save("cut.tar", Arrays.copyOf(shard, length));
      assertThat(Failures.messageOf(() -> reader().load(file).collect()))
          .as("%s bytes", length)
          .contains("cut.tar: the tar file is damaged or cut short");
    }
  }

  @Test
  void aBadMemberIsNamedOrSkippedOrReadAsItIs() throws IOException {
    String file =
        save("a.tar", tar("a.cls", "1", "b.cls", "cat", "c.cls", "3", "c.jpg", "?", "d.cls", "4"));
    assertThat(Failures.messageOf(() -> reader().load(file).select("cls").collect()))
        .contains("a.tar, member 'b.cls': 'cat' is not an integer");
    assertThat(Failures.messageOf(() -> reader().load(file).select("jpg").collect()))
        .contains("a.tar, member 'c.jpg': not a PNG");
    assertThat(
            Queries.rows(
                reader().option("ignoreCorruptFiles", true).load(file).select("cls", "jpg")))
        .containsExactly("1 null", "4 null");
    assertThat(
            Queries.rows(
                reader().schema("cls STRING, jpg BINARY").load(file).selectExpr("cls", "hex(jpg)")))
        .contains("cat null", "3 3F");
    String twice = save("b.tar", tar("a.cls", "1", "a.cls", "2"));
    assertThat(Failures.messageOf(() -> reader().load(twice).collect()))
        .contains("it holds 'a.cls' twice");
  }

  @Test
  void everyKindOfColumnComesBack() {
    write(
        spark
            .range(1, 4, 1, 5)
            .selectExpr(
                "concat(repeat('é/', 80), id) AS key",
                IMAGE + " AS png",
                "tensor(id) AS score",
                "nullif(id, 2) AS label",
                "'{}' AS json",
                "unhex('ff') AS raw"),
        "webdataset");
    Dataset<Row> read = reader().load(folder.toString());
    assertThat(
            Queries.rows(
                read.selectExpr(
                    "substring(key, 159)",
                    "hex(png.data)",
                    "tensor_item(`score.npy`, 'int')",
                    "`label.cls`",
                    "json",
                    "hex(raw)")))
        .containsExactlyInAnyOrder(
            "é/1 010203 1 1 {} FF", "é/2 020203 2 null {} FF", "é/3 030203 3 3 {} FF");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "'../x' AS key|id|column key: '../x' cannot be a sample's key",
        "'a.b' AS key|id|column key: 'a.b' cannot be a sample's key",
        "7 AS key|id|two neighbouring rows have the key '7'",
        "id AS key|string(NULL) AS txt|every column of the sample '0' is NULL",
        "id|1.5 AS score|column score: webdataset holds tensors",
        "id AS a|id AS `a.cls`|another column also becomes the extension 'a.cls'",
        "id|id AS `a/b`|this name cannot be a file's extension",
        "id|tensor(array(array(1.5))) AS jpg|column jpg: jpeg holds 1 or 3 bands of uint8"
      })
  void whatAShardCannotHoldIsRefused(String first, String second, String cause) {
    assertThat(
            Failures.messageOf(
                () -> write(spark.range(0, 2, 1, 1).selectExpr(first, second), "webdataset")))
        .contains(cause);
  }

  @Test
  void eachRowBecomesAnImageFileInItsPartitionsFolder() {
    spark
        .range(0, 5, 1, 2)
        .selectExpr("id % 2 AS label", IMAGE + " AS image")
        .write()
        .mode("overwrite")
        .partitionBy("label")
        .format("tensor")
        .option("format", "png")
        .save(folder.toString());
    assertThat(
            Queries.rows(
                reader()
                    .load(folder.toString())
                    .selectExpr("label", "hex(tensor.data)", "right(name, 4)")))
        .containsExactlyInAnyOrder(
            "0 000203 .png", "1 010203 .png", "0 020203 .png", "1 030203 .png", "0 040203 .png");
    write(spark.range(0, 1, 1, 3).selectExpr(IMAGE), "jpg");
    assertThat(reader().load(folder.toString()).collectAsList()).hasSize(1);
    assertThat(Failures.messageOf(() -> write(spark.range(1).selectExpr("id", IMAGE), "png")))
        .startsWith("an image file holds one tensor column");
  }

  @Test
  void aStreamWritesImagesOnlyWhereItsLogListsThemAll() throws Exception {
    spark.range(0, 3, 1, 1).write().parquet(folder + "/in");
    DataStreamWriter<Row> writer =
        spark
            .readStream()
            .schema("id BIGINT")
            .parquet(folder + "/in")
            .selectExpr(IMAGE + " AS image")
            .writeStream()
            .format("tensor")
            .option("format", "png")
            .option("checkpointLocation", folder + "/checkpoint")
            .trigger(Trigger.AvailableNow());
    assertThatThrownBy(() -> writer.start(folder + "/out").awaitTermination())
        .hasMessageContaining("maxRecordsPerFile=1");
    writer.option("maxRecordsPerFile", 1).start(folder + "/out").awaitTermination();
    assertThat(reader().load(folder + "/out").collectAsList()).hasSize(3);
  }
}
