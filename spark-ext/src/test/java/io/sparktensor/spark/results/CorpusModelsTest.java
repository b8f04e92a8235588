package io.sparktensor.spark.results;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.testing.Needs;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.TestFactory;

/**
 * The corpus's models beside ONNX Runtime's own answers. {@code -Dcorpus.devices=gpu} runs them on
 * a GPU.
 */
class CorpusModelsTest {
  private static final List<String> DEVICES =
      List.of(
          System.getProperty("corpus.devices", "jvm,opencl," + Devices.OPENCL_AS_GPU)
              .split(",", -1));

  private final Path folder = Needs.corpus().resolve("models").toAbsolutePath().normalize();

  private JsonNode expected() throws IOException {
    return new ObjectMapper().readTree(folder.resolve("expected.json").toFile());
  }

  @TestFactory
  Stream<DynamicTest> everyModelGivesItsOutputsOrIsRefused() throws IOException {
    JsonNode models = expected();
    assertThat(models).hasSizeGreaterThanOrEqualTo(7);
    return DEVICES.stream()
        .flatMap(
            device ->
                models.properties().stream()
                    .map(
                        model ->
                            DynamicTest.dynamicTest(
                                model.getKey() + " on " + device,
                                () ->
                                    check(
                                        TestSpark.on(device),
                                        folder.resolve(model.getKey()),
                                        model.getValue()))));
  }

  private static void check(SparkSession spark, Path model, JsonNode expected) {
    JsonNode rows = expected.get("rows");
    List<String> inputs =
        rows.get(0).get("inputs").properties().stream().map(Map.Entry::getKey).toList();
    List<String> outputs =
        rows.get(0).path("outputs").properties().stream().map(Map.Entry::getKey).toList();
    List<Row> given = new ArrayList<>();
    rows.forEach(
        row ->
            given.add(
                RowFactory.create(
                    inputs.stream().map(name -> struct(row.get("inputs").get(name))).toArray())));
    StructType schema =
        DataTypes.createStructType(
            inputs.stream()
                .map(name -> DataTypes.createStructField(name, TensorSchema.TYPE, true))
                .toList());
    String call =
        "tensor_predict('%s', %s"
            .formatted(
                model,
                inputs.size() == 1
                    ? inputs.get(0)
                    : "struct(" + inputs.get(1) + ", " + inputs.get(0) + ")");
    Dataset<Row> query =
        spark
            .createDataFrame(
                JavaSparkContext.fromSparkContext(spark.sparkContext()).parallelize(given, 1),
                schema)
            .selectExpr(
                Stream.concat(
                        Stream.of(call + ")"),
                        outputs.stream().map(name -> call + ", '" + name + "')"))
                    .toArray(String[]::new));
    if (expected.has("error")) {
      assertThatThrownBy(query::collect).hasMessageContaining("has no batch axis");
      return;
    }
    List<Row> results = query.collectAsList();
    assertThat(
            Plans.metric(
                query,
                spark.conf().get("spark.tensor.device").equals("gpu")
                    ? "gpuModelRows"
                    : "cpuModelRows"))
        .isEqualTo(rows.size());
    for (int row = 0; row < rows.size(); row++) {
      for (int column = 0; column <= outputs.size(); column++) {
        Tensor wanted =
            Tensor.fromRow(
                struct(rows.get(row).get("outputs").get(outputs.get(Math.max(column - 1, 0)))));
        assertClose(Tensor.fromRow(results.get(row).getStruct(column)), wanted, expected);
      }
    }
  }

  private static void assertClose(Tensor actual, Tensor wanted, JsonNode tolerances) {
    assertThat(actual.dtype()).isEqualTo(wanted.dtype());
    assertThat(actual.shape()).isEqualTo(wanted.shape());
    double[] values = wanted.toDoubles();
    for (int index = 0; index < values.length; index++) {
      assertThat(actual.toDoubles()[index])
          .isCloseTo(
              values[index],
              within(
                  tolerances.get("atol").asDouble()
                      + tolerances.get("rtol").asDouble() * Math.abs(values[index])));
    }
  }

  private static Row struct(JsonNode tensor) {
    return Tensor.fromBytes(
            Base64.getDecoder().decode(tensor.get("data").asText()),
            DType.of(tensor.get("dtype").asText()),
            new ObjectMapper().convertValue(tensor.get("shape"), int[].class))
        .toRow();
  }

  @TestFactory
  Stream<DynamicTest> allDigitsGetTheirLabels() throws IOException {
    List<Long> labels =
        List.of(
            new ObjectMapper()
                .convertValue(expected().get("digits.onnx").get("labels"), Long[].class));
    Path digits =
        Path.of(System.getProperty("project.root", ".."), "examples", "data", "digits.npz");
    String label =
        "tensor_item(tensor_argmax(tensor_predict('%s', tensor_unsqueeze(tensor_div(tensor, 16), 0))), 'bigint')"
            .formatted(folder.resolve("digits.onnx"));
    return DEVICES.stream()
        .map(
            device ->
                DynamicTest.dynamicTest(
                    device,
                    () ->
                        assertThat(
                                TestSpark.on(device)
                                    .read()
                                    .format("tensor")
                                    .option("name", "images")
                                    .load(digits.toString())
                                    .selectExpr(label)
                                    .collectAsList())
                            .extracting(row -> row.getLong(0))
                            .isEqualTo(labels)));
  }
}
