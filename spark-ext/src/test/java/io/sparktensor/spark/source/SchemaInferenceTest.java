package io.sparktensor.spark.source;

import static io.sparktensor.spark.format.NumpyFiles.npy;
import static io.sparktensor.spark.source.Failures.messageOf;
import static io.sparktensor.spark.source.Tables.describe;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.spark.format.NumpyFiles;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Locale;
import java.util.Map;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.DataFrameReader;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The columns of folders whose files differ. {@code tables/make.py} wrote the shards. */
class SchemaInferenceTest {
  private static final String BOXES =
      "boxes array<struct<label:string,sides:array<double>>>: [null] | [{cat, [0.5]}]";

  @TempDir Path folder;
  private final SparkSession spark = TestSpark.on("jvm");

  @ParameterizedTest
  @ValueSource(strings = {"arrows", "parquet"})
  void laterShardsGiveTheColumnsAndTypesThatTheFirstLack(String kind) throws IOException {
    // So many that a job looks at the rest.
    for (int copy = 0; copy < 10; copy++) {
      Files.copy(shard("0-no-columns." + kind), folder.resolve("0-" + copy));
    }
    copy(kind, "1-no-rows", "2-no-values", "3-full");
    Dataset<Row> table = reader().load(folder.toString());

    assertThat(table.columns()).containsExactly("id", "x", "boxes", "info");
    assertThat(describe(table.orderBy("id").selectExpr("hex(x.data) AS x", "boxes", "info")))
        .containsExactly(
            "x string: null | 07", BOXES, "info struct<a:bigint,b:string>: {1, null} | {2, text}");
  }

  @ParameterizedTest
  @ValueSource(strings = {"arrows", "parquet"})
  void mergeSchemaGivesEveryColumnAndField(String kind) throws IOException {
    copy(kind, "0-no-columns", "1-no-rows", "2-no-values", "3-full");
    DataFrameReader merging = reader().option("MergeSchema", true);

    assertThat(describe(merging.load(folder.toString()).orderBy("id").drop("id", "x")))
        .containsExactly(
            BOXES,
            "info struct<a:bigint,b:string,c:boolean>: {1, null, null} | {2, text, true}",
            "late bigint: null | 9");
    copy(kind, "4-conflict");
    assertThat(messageOf(() -> merging.load(folder.toString())))
        .contains("4-conflict: column 'info.a' has string in this file, but bigint in an earlier");
  }

  @Test
  void theSettingMergesParquetUnlessTheOptionSaysNo() {
    spark.sql("SELECT 1 AS id, 1.5 AS price").write().parquet(folder + "/part=1");
    spark.sql("SELECT 22.5 AS price, tensor(array(3)) AS t").write().parquet(folder + "/part=2");
    spark.conf().set("spark.sql.parquet.mergeSchema", true);

    Dataset<Row> merged = reader().load(folder.toString()).orderBy("part");
    assertThat(describe(merged.selectExpr("id", "price", "t.shape")))
        .containsExactly(
            "id int: 1 | null", "price decimal(3,1): 1.5 | 22.5", "shape array<int>: null | [1]");
    assertThat(reader().option("mergeSchema", false).load(folder.toString()).columns())
        .containsExactly("id", "price", "part");
  }

  @Test
  void aParquetColumnThatNoFileGivesATypeIsWhatSparkMakesOfIt() {
    String file = shard("2-no-values.parquet").toString();
    assertThat(describe(reader().load(file))).isEqualTo(describe(spark.read().parquet(file)));
  }

  @Test
  void filesThatLieOnlyInSubfoldersPointToTheOption() throws IOException {
    Files.createDirectory(folder.resolve("cat"));
    Files.write(folder.resolve("cat/a.npy"), npy("|u1", false, new byte[] {1}, 1));

    assertThatThrownBy(() -> reader().load(folder.toString()))
        .isInstanceOf(AnalysisException.class)
        .hasMessageContainingAll("UNABLE_TO_INFER_SCHEMA", "recursiveFileLookup");
  }

  @ParameterizedTest
  @ValueSource(strings = {"name", "INDEX", "Path", "tensor"})
  void aPartitionFolderDoesNotCostTheColumnOfItsName(String name) throws IOException {
    Path part = Files.createDirectory(folder.resolve(name + "=cat"));
    byte[] array = npy("|u1", false, new byte[] {4, 5}, 2, 1);
    Files.write(part.resolve("a.npz"), NumpyFiles.npz(true, Map.of("x.npy", array)));
    String own = name.toLowerCase(Locale.ROOT);
    spark.conf().set("spark.tensor.batchBytes", 1);

    Dataset<Row> table = reader().load(folder.toString());
    Dataset<Row> inside = reader().load(part.toString());

    assertThat(table.select(name).collectAsList()).map(Row::mkString).containsExactly("cat", "cat");
    assertThat(table.select("array_" + own).collectAsList())
        .isEqualTo(inside.select(own).collectAsList());
    assertThat(inside.selectExpr("name", "index", "hex(tensor.data)").collectAsList())
        .map(row -> row.mkString(" "))
        .containsExactly("x 0 04", "x 1 05");
    for (Row row : inside.collectAsList()) {
      assertThat(row.<Object>getAs("array_" + own)).isEqualTo(row.getAs(name));
    }
  }

  private DataFrameReader reader() {
    return spark.read().format("tensor");
  }

  private void copy(String kind, String... names) throws IOException {
    for (String name : names) {
      Files.copy(shard(name + "." + kind), folder.resolve(name));
    }
  }

  private static Path shard(String name) {
    return Path.of(Tables.resource("tables/shards/" + name));
  }
}
