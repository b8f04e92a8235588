package io.sparktensor.spark.exec;

import static io.sparktensor.spark.testing.Onnx.FLOAT;
import static io.sparktensor.spark.testing.Onnx.INT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.model.Model;
import io.sparktensor.gpu.model.ModelSource;
import io.sparktensor.gpu.model.Sessions;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.TensorFunctions;
import io.sparktensor.spark.Tensors;
import io.sparktensor.spark.testing.CountingStore;
import io.sparktensor.spark.testing.Onnx;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.FileTime;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.api.java.UDF1;
import org.apache.spark.sql.functions;
import org.apache.spark.sql.types.DataTypes;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Models so small that their answers can be worked out by hand. */
class PredictTest {
  @TempDir Path folder;

  private final SparkSession spark = TestSpark.on("jvm");

  @AfterEach
  void nothingLeaks() {
    assertThat(Devices.leasedBytes()).isZero();
  }

  private static Onnx scaling(float factor) {
    return new Onnx()
        .input("x", FLOAT, "batch", "n")
        .weights("w", factor)
        .node("Mul", "scaled", "x", "w")
        .node("Neg", "negated", "x")
        .output("scaled", FLOAT, "batch", "n")
        .output("negated", FLOAT, "batch", "n");
  }

  private String save(Onnx model) throws IOException {
    return "'" + Files.write(folder.resolve("model.onnx"), model.bytes()) + "'";
  }

  /** Row {@code id} has {@code x}: that number, {@code 1 + id % lengths} times. */
  private static Dataset<Row> vectors(SparkSession session, int rows, int lengths) {
    Dataset<Row> made =
        session
            .range(0, rows, 1, 1)
            .selectExpr(
                "id", "array_repeat(double(id), int(1 + id %% %s)) AS x".formatted(lengths));
    return session.createDataFrame(made.javaRDD(), made.schema());
  }

  private static String sum(String model, String rest) {
    return "tensor_item(tensor_sum(tensor_predict(%s, %s)), 'int')".formatted(model, rest);
  }

  private static List<Integer> numbers(Dataset<Row> query) {
    return query.collectAsList().stream().map(row -> row.<Integer>getAs(0)).toList();
  }

  @ParameterizedTest
  @CsvSource({"jvm, auto", "jvm, 300", Devices.OPENCL_AS_GPU + ", 2000"})
  void raggedRowsAreRegroupedAndKeepTheirOrder(String device, String batchBytes)
      throws IOException {
    SparkSession session = TestSpark.on(device);
    session.conf().set("spark.tensor.batchBytes", batchBytes);
    Dataset<Row> query =
        vectors(session, 3000, 3).selectExpr(sum(save(scaling(2)), "IF(id % 7 = 0, NULL, x)"));
    assertThat(numbers(query))
        .isEqualTo(
            IntStream.range(0, 3000)
                .mapToObj(id -> id % 7 == 0 ? null : (Integer) (2 * id * (1 + id % 3)))
                .toList());
    assertThat(Plans.metric(query, "modelRuns")).isLessThan(batchBytes.equals("auto") ? 50 : 1000);
  }

  @Test
  void eachBatchOfAModelComesWholeFromOneJob() throws IOException {
    SparkSession session = TestSpark.on(Devices.OPENCL_AS_GPU);
    // Room for about a hundred rows.
    session.conf().set("spark.tensor.batchBytes", "820000");
    Dataset<Row> query =
        vectors(session, 640, 1)
            .selectExpr(
                "tensor_predict(%s, tensor_neg(array_repeat(x[0], 1000)))"
                    .formatted(save(scaling(2))));

    assertThat(query.collectAsList()).hasSize(640);
    assertThat(Plans.metric(query, "modelRuns")).isEqualTo(10);
    assertThat(Plans.metric(query, "batches")).isEqualTo(10);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void onlyAModelWithoutFloat32MatricesMayUseTensorCores(boolean packed) throws IOException {
    Onnx model = scaling(1);
    assertThat(isHalfPrecision(model)).isFalse();
    assertThat(isHalfPrecision(model.declaredWeights("a", Onnx.FLOAT16, packed, 300, 3))).isTrue();
    assertThat(isHalfPrecision(model.declaredWeights("bias", FLOAT, packed, 300))).isTrue();
    assertThat(isHalfPrecision(model.declaredWeights("b", FLOAT, packed, 3, 3))).isFalse();
  }

  private boolean isHalfPrecision(Onnx model) throws IOException {
    return Model.of(
            new ModelSource.OnDisk(Files.write(folder.resolve("model.onnx"), model.bytes())))
        .isHalfPrecision();
  }

  @Test
  void callsThatDifferInTheirOutputShareARunEvenAcrossAFilter() throws IOException {
    String model = save(scaling(2));
    Dataset<Row> query =
        vectors(spark, 10, 1)
            .selectExpr(
                sum(model, "x, 'negated'") + " AS a",
                sum(model, "x") + " AS b",
                sum(model, "x, output => 'scaled'"))
            .where("b > 15");
    assertThat(Queries.rows(query)).containsExactly("-8 16 16", "-9 18 18");
    assertThat(Plans.metric(query, "cpuModelRows")).isEqualTo(10);
  }

  @Test
  void theOutputMayBeAColumnAndTheCallMayBeGuardedOrAggregated() throws IOException {
    String model = save(scaling(2));
    Dataset<Row> rows = vectors(spark, 4, 1);
    assertThat(
            numbers(
                rows.selectExpr(
                    sum(model, "x, elt(int(id % 3) + 1, 'scaled', 'negated', string(NULL))"))))
        .containsExactly(0, -1, null, 6);
    assertThat(numbers(rows.selectExpr("IF(id > 1, %s, 7)".formatted(sum(model, "x")))))
        .containsExactly(7, 7, 4, 6);
    assertThat(
            numbers(
                rows.selectExpr(
                    "tensor_item(tensor_sum_agg(tensor_predict(%s, x)), 'int')".formatted(model))))
        .containsExactly(12);
    assertThat(numbers(rows.selectExpr(sum(model, "tensor_predict(%s, x)".formatted(model)))))
        .containsExactly(0, 4, 8, 12);
    assertThat(numbers(rows.selectExpr(sum("NULL", "x")))).containsOnlyNulls();
  }

  @Test
  void aRowsResultNeverDependsOnItsNeighbours() throws IOException {
    Onnx share =
        new Onnx()
            .input("x", FLOAT, "batch", 1)
            .node("ReduceMax", "most", "x")
            .node("Add", "y", "x", "most")
            .output("y", FLOAT, "batch", 1);
    assertThat(numbers(vectors(spark, 200, 1).selectExpr(sum(save(share), "x"))))
        .isEqualTo(IntStream.range(0, 200).mapToObj(id -> 2 * id).toList());
  }

  @Test
  void dynamicQuantisationGetsSingleRowsEvenIfTheFirstBatchHidesIt() throws IOException {
    Onnx quantising =
        new Onnx()
            .input("x", FLOAT, "batch", 1)
            .node("DynamicQuantizeLinear", "y scale zero", "x")
            .output("y", Onnx.UINT8, "batch", 1);

    // Alone, each positive number is the largest. In the first batch, so is each but the 0.
    assertThat(
            numbers(
                vectors(spark, 200, 1)
                    .selectExpr(sum(save(quantising), "array(IF(id < 64, sign(x[0]), x[0]))"))))
        .isEqualTo(IntStream.range(0, 200).mapToObj(id -> id == 0 ? 0 : 255).toList());
  }

  @Test
  void aFixedBatchThatMixesItsRowsIsRefused() throws IOException {
    String model =
        save(
            new Onnx()
                .input("x", FLOAT, 2, 2)
                .node("Transpose", "y", "x")
                .output("y", FLOAT, 2, 2));

    assertThatThrownBy(
            () ->
                vectors(spark, 4, 1)
                    .selectExpr("try_tensor(%s)".formatted(sum(model, "array(x[0], 7)")))
                    .collect())
        .hasMessageContaining("depend on its neighbours; export it with a batch of 1");
  }

  @Test
  void aMissingBatchAxisIsNoRowsFault() throws IOException {
    for (Onnx model :
        List.of(
            new Onnx().input("x", FLOAT).node("Neg", "y", "x").output("y", FLOAT),
            new Onnx()
                .input("x", FLOAT, "batch", 1)
                .node("Size", "y", "x")
                .output("y", Onnx.INT64))) {
      Dataset<Row> query =
          vectors(spark, 4, 1).selectExpr("try_tensor(%s)".formatted(sum(save(model), "x")));
      assertThatThrownBy(query::collect).hasMessageContaining("has no batch axis");
    }
  }

  @Test
  void weightsThatAreOverwrittenDuringAQueryDoNotReachIt() throws IOException {
    float[] table = new float[1 << 16];
    Arrays.fill(table, 3);
    String weights = Files.write(folder.resolve("w.bin"), Onnx.floats(table)).toString();
    String model =
        save(
            new Onnx()
                .input("ids", Onnx.INT64, "batch")
                .externalWeights("w", table.length, "w.bin")
                .node("Gather", "y", "w", "ids")
                .output("y", FLOAT, "batch"));
    spark.conf().set("spark.tensor.batchBytes", "1k");
    spark
        .udf()
        .register(
            "overwrite_late",
            (UDF1<Long, Long>)
                id -> {
                  if (id == 4000) {
                    Files.write(Path.of(weights), new byte[Float.BYTES << 16]);
                  }
                  return id;
                },
            DataTypes.LongType);

    assertThat(numbers(vectors(spark, 5000, 1).selectExpr(sum(model, "overwrite_late(id)"))))
        .hasSize(5000)
        .containsOnly(3);
  }

  @Test
  void aRowThatTheModelRefusesFailsAlone() throws IOException {
    String model =
        save(
            new Onnx()
                .input("ids", INT32, "batch")
                .weights("table", 5, 6, 7)
                .node("Gather", "y", "table", "ids")
                .output("y", FLOAT, "batch"));
    Dataset<Row> rows = vectors(spark, 6, 1);
    String ids = "element_at(array(2L, 0L, 3L, 1L, 4294967296L, 2L), int(id) + 1)";
    assertThat(numbers(rows.selectExpr("try_tensor(%s)".formatted(sum(model, ids)))))
        .containsExactly(7, 5, null, 6, null, 7);
    assertThat(rows.selectExpr(sum(model, ids)).takeAsList(2)).hasSize(2);
    assertThatThrownBy(() -> rows.selectExpr(sum(model, ids)).collect())
        .hasMessageContaining("tensor_predict: the model refuses the row")
        .hasMessageContaining("idx=3");
    assertThatThrownBy(() -> rows.where("id > 2").selectExpr(sum(model, ids)).collect())
        .hasMessageContaining("holds 4294967296, which is out of range for the model's int32");
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      value = {
        "array(x, x)|input 'x' is float32 [2, 1]; give it the model's shape",
        "array(id)|input 'x' is int64 [1]; make it float32",
        "named_struct('y', x)|input has the fields [y]",
        "x, 'z'|there is no output 'z'"
      })
  void aWrongArgumentShowsWhatTheModelTakes(String arguments, String cause) throws IOException {
    Dataset<Row> query = vectors(spark, 2, 1).selectExpr(sum(save(scaling(2)), arguments));
    assertThatThrownBy(query::collect)
        .hasMessageContaining("tensor_predict: " + cause)
        .hasMessageContaining("model.onnx takes (x: float32 [batch, n]), and gives (scaled:");
  }

  @Test
  void aFaultOfTheModelIsNoRowsFault() throws IOException {
    Path notes = Files.writeString(folder.resolve("notes.txt"), "version https://git-lfs");
    Map<String, String> causes =
        Map.of(
            "'" + folder + "/none.onnx'",
            "a file is missing",
            "'" + notes + "'",
            "notes.txt: not an ONNX model",
            "'" + folder + "'",
            "it is a folder",
            save(scaling(1).externalWeights("v", 1, "../secret")),
            "must lie in its own folder",
            "string(id)",
            "model must be a constant");
    causes.forEach(
        (model, cause) ->
            assertThatThrownBy(
                    () ->
                        vectors(spark, 2, 1)
                            .selectExpr("try_tensor(%s)".formatted(sum(model, "x")))
                            .collect())
                .hasMessageContaining(cause));
  }

  @Test
  void aDamagedFileIsReadOrRefused() throws IOException {
    byte[] whole = scaling(2).bytes();
    Random random = new Random(2);
    int refused = 0;
    for (int round = 0; round < 300; round++) {
      byte[] file =
          Arrays.copyOf(whole, round % 5 == 0 ? 1 + random.nextInt(whole.length) : whole.length);
      file[random.nextInt(file.length)] = (byte) random.nextInt();
      try {
        assertThat(
                Tensors.describeModel(
                    spark, Files.write(folder.resolve(round + ".onnx"), file).toString()))
            .startsWith("input  ");
      } catch (TensorException e) {
        refused++;
      }
    }
    assertThat(refused).isBetween(50, 250);
  }

  @Test
  void aChangedFileIsNoticedAndFewSessionsStayOpen() throws IOException {
    for (int factor = 1; factor < 8; factor++) {
      assertThat(numbers(vectors(spark, 2, 1).selectExpr(sum(save(scaling(factor)), "x"))))
          .containsExactly(0, factor);
      Column given =
          TensorFunctions.tensor_predict(
              scaling(-factor).weights("unused", new float[20_000]).bytes(), functions.col("x"));
      assertThat(numbers(vectors(spark, 2, 1).select(TensorFunctions.tensor_item(given, "int"))))
          .containsExactly(0, -factor);
      assertThat(Sessions.count()).isBetween(1, 4);
    }
  }

  @Test
  void aModelOnAnotherFileSystemBringsItsWeightsAndTheSessionsSettings() throws IOException {
    save(
        new Onnx()
            .input("x", FLOAT, "batch", 1)
            .externalWeights("w", 1, "parts/w.bin")
            .node("Mul", "y", "x", "w")
            .output("y", FLOAT, "batch", 1));
    Path weights = Files.createDirectory(folder.resolve("parts")).resolve("w.bin");
    spark.conf().set("fs.store.impl", CountingStore.class.getName());
    spark.conf().set("fs.store.impl.disable.cache", true);
    String remote = "'store://" + folder + "/model.onnx'";
    for (int factor = 2; factor < 4; factor++) {
      Files.setLastModifiedTime(
          Files.write(weights, Onnx.floats(factor)), FileTime.fromMillis(1000L * factor));
      assertThat(numbers(vectors(spark, 2, 1).selectExpr(sum(remote, "x"))))
          .containsExactly(0, factor);
    }
  }

  @Test
  void aModelIsDescribed() throws IOException {
    save(scaling(2));
    assertThat(Tensors.describeModel(spark, folder + "/model.onnx"))
        .isEqualTo(
            "input  x: float32 [batch, n]\noutput scaled: float32 [batch, n]\noutput negated: float32 [batch, n]");
  }
}
