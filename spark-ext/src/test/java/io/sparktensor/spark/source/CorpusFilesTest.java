package io.sparktensor.spark.source;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.testing.Needs;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.Base64;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.commons.codec.digest.DigestUtils;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The files that other tools wrote, and those that must be refused. */
class CorpusFilesTest {
  private final Path files = Needs.corpus().resolve("files").toAbsolutePath().normalize();
  private final DataFrameReader reader = TestSpark.on("jvm").read().format("tensor");

  @TestFactory
  Stream<DynamicTest> everyFileReadsAsExpectedOrIsRefusedByName() throws IOException {
    return tests(files, 74);
  }

  @TestFactory
  Stream<DynamicTest> ordinaryFilesReadAsExpectedOrAreRefusedForTheirCause() throws IOException {
    return tests(files.resolveSibling("ordinary"), 46);
  }

  @TestFactory
  Stream<DynamicTest> storesReadAsExpectedOrAreRefusedByName() throws IOException {
    return tests(files.resolveSibling("stores"), 45);
  }

  /** A function follows the reader, so that a GPU decodes the JPEGs. */
  @TestFactory
  Stream<DynamicTest> shardsReadAsExpectedOrAreRefusedByName() throws IOException {
    Path stores = files.resolveSibling("stores");
    List<Map.Entry<String, JsonNode>> shards =
        new ObjectMapper()
            .readTree(stores.resolve("expected.json").toFile()).properties().stream()
                .filter(entry -> entry.getKey().endsWith(".tar"))
                .toList();
    assertThat(shards).hasSize(3);
    return Stream.of(
            System.getProperty("corpus.devices", "jvm,opencl," + Devices.OPENCL_AS_GPU)
                .split(",", -1))
        .flatMap(
            device ->
                shards.stream()
                    .map(
                        shard ->
                            DynamicTest.dynamicTest(
                                shard.getKey() + " on " + device,
                                () ->
                                    check(
                                        TestSpark.on(device),
                                        stores,
                                        shard.getKey(),
                                        shard.getValue(),
                                        "tensor_flip(tensor_flip(`%s`, 0), 0)"))));
  }

  private Stream<DynamicTest> tests(Path folder, int count) throws IOException {
    JsonNode all = new ObjectMapper().readTree(folder.resolve("expected.json").toFile());
    assertThat(all).hasSizeGreaterThanOrEqualTo(count);
    return all.properties().stream()
        .map(
            entry ->
                DynamicTest.dynamicTest(
                    entry.getKey(),
                    () ->
                        check(
                            TestSpark.session(),
                            folder,
                            entry.getKey(),
                            entry.getValue(),
                            "`%s`")));
  }

  /** {@code identity} is SQL that gives the column whose name it is formatted with. */
  private void check(
      SparkSession spark, Path folder, String name, JsonNode expected, String identity) {
    String file = folder.resolve(name).toString();
    boolean isFolderOfFiles = Files.isDirectory(folder.resolve(name)) && !name.endsWith(".zarr");
    if (expected.has("error")) {
      String message = Failures.messageOf(() -> reader.load(file).collect());
      if (!isFolderOfFiles) {
        assertThat(message).containsAnyOf(name + ": ", name + ", array '");
      }
      if (expected.has("names")) {
        assertThat(message.replace(file, "")).contains(expected.get("names").asText());
      }
      return;
    }
    DataFrameReader configured = spark.read().format("tensor");
    expected
        .path("options")
        .properties()
        .forEach(option -> configured.option(option.getKey(), option.getValue().asText()));
    Dataset<Row> table = configured.load(file);
    if (expected.has("select")) {
      table =
          table.selectExpr(new ObjectMapper().convertValue(expected.get("select"), String[].class));
    }
    String tested = expected.get("column").asText();
    List<Row> rows =
        table.withColumn(tested, functions.expr(identity.formatted(tested))).collectAsList();
    if (isFolderOfFiles) {
      // Spark reads the largest file first.
      rows =
          table.selectExpr("*", "_metadata.file_name AS shard").collectAsList().stream()
              .sorted(Comparator.comparing(row -> row.<String>getAs("shard")))
              .toList();
    }
    assertThat(rows).as(name).hasSize(expected.get("rows").size());
    for (int position = 0; position < rows.size(); position++) {
      JsonNode want = expected.get("rows").get(position);
      Row row = want.has("name") ? find(rows, want) : rows.get(position);
      if (want.has("index")) {
        assertThat(row.<Long>getAs("index")).as(name).isEqualTo(want.get("index").asLong());
      }
      if (want.has("origin")) {
        assertThat(row.getList(row.fieldIndex("origin")).toString().replace(" ", ""))
            .isEqualTo(want.get("origin").toString());
      }
      if (want.has("name")) {
        assertThat(row.<String>getAs("path")).isEqualTo("file:" + file);
      }
      for (Map.Entry<String, JsonNode> column : expected.path("values").properties()) {
        assertThat(String.valueOf(row.<Object>getAs(column.getKey())))
            .isEqualTo(column.getValue().get(position).asText());
      }
      Row struct = row.getAs(tested);
      if (want.isNull()) {
        assertThat(struct).as(name).isNull();
      } else {
        check(name + ", row " + position, Tensor.fromRow(struct), want);
      }
    }
  }

  private static Row find(List<Row> rows, JsonNode want) {
    return rows.stream()
        .filter(row -> want.get("name").asText().equals(row.getAs("name")))
        .filter(row -> row.<Long>getAs("index") == want.path("index").asLong(0))
        .findFirst()
        .orElseThrow(() -> new AssertionError("no row is " + want));
  }

  private static void check(String where, Tensor tensor, JsonNode want) {
    assertThat(tensor.dtype()).as(where).hasToString(want.get("dtype").asText());
    assertThat(Arrays.toString(tensor.shape()).replace(" ", ""))
        .as(where)
        .isEqualTo(want.get("shape").toString());
    if (want.has("data")) {
      Tensor lossy =
          Tensor.fromBytes(
              Base64.getDecoder().decode(want.get("data").asText()),
              tensor.dtype(),
              tensor.shape());
      assertThat(tensor.toDoubles())
          .as(where)
          .containsExactly(lossy.toDoubles(), within(want.get("atol").asDouble()));
    } else {
      assertThat(DigestUtils.sha256Hex(tensor.toBytes()))
          .as(where)
          .isEqualTo(want.get("sha256").asText());
    }
  }

  @Test
  void ignoreCorruptFilesSkipsEveryBadFile() {
    assertThat(
            reader
                .option("ignoreCorruptFiles", true)
                .load(files.resolve("refuse").toString(), files.resolve("npy/v1.npy").toString())
                .collectAsList()
                .stream()
                .map(row -> row.getAs("name") + "/" + row.getAs("index")))
        .containsExactly("v1/0", "v1/1", "v1/2");
  }

  @Test
  void foldersOfPhotosGiveTheirLabels() {
    assertThat(
            reader
                .load(Needs.corpus().resolve("photos").toString())
                .selectExpr("label", "tensor.shape[2]")
                .collectAsList()
                .stream()
                .map(row -> row.mkString(" ")))
        .containsExactlyInAnyOrder(
            "everyday 3", "everyday 3", "everyday 3", "space 3", "space 3", "space 3");
  }

  @ParameterizedTest
  @CsvSource({
    "npy/v1.npy, arrow/file.arrow",
    "npy/v1.npy, parquet/fixed.parquet",
    "arrow/file.arrow, npy/v1.npy"
  })
  void aFileOfAnotherKindIsRefusedRatherThanReadAsNulls(String first, String stray) {
    reader.schema(reader.load(files.resolve(first).toString()).schema());
    assertThat(Failures.messageOf(() -> reader.load(files.resolve(stray).toString()).count()))
        .contains(stray + ": ");
  }
}
