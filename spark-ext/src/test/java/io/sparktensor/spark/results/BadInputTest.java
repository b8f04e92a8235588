package io.sparktensor.spark.results;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatExceptionOfType;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.metric.SQLMetric;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Bad input is a Spark error that names the function and the value, before any kernel runs. */
class BadInputTest {
  private static final String T = "tensor(array(array(1, 2, 3), array(4, 5, 6)))";
  private static final String BYTES = "unhex('0102030405')";
  private static final String HUGE = "array(2000000000, 2000000000, 2000000000)";

  /**
   * @param call has {@code $} for the bad argument, and may use the 2x3 tensor {@code t}
   * @param value what the message must quote
   * @param badForAnyTensor whether the argument can be judged without knowing {@code t}
   */
  private record Case(String call, String argument, String value, boolean badForAnyTensor) {
    String function() {
      return call.substring(0, call.indexOf('('));
    }

    String withLiteral() {
      return call.replace("$", argument);
    }
  }

  private static final List<Case> CASES =
      List.of(
          new Case("tensor_flip(t, $)", "5", "5", false),
          new Case("tensor_sum(t, $)", "array(0, -7)", "-7", false),
          new Case("tensor_mean(t, $)", "9", "9", true),
          new Case("tensor_argmax(t, $)", "4294967296", "4294967296", true),
          new Case("tensor_transpose(t, $)", "array(1, 1)", "1", true),
          new Case("tensor_pad(t, $)", "-4", "-4", true),
          new Case("tensor_pad(t, $)", "array(array(1, 1), array(0, -5))", "-5", true),
          new Case("tensor_pad(t, 1, $)", "'mirror'", "mirror", true),
          new Case("tensor_pad(t, $)", "2000000000", "000000", false),
          new Case("tensor_pad_to(t, array(4), $)", "0.5D", "0.5", false),
          new Case("tensor_pad_to_multiple(t, 0, $)", "-8", "-8", true),
          new Case("tensor_random_flip(t, 0, $, 1)", "1.5D", "1.5", true),
          new Case("tensor_random_crop(t, $, 1)", "array(2, 77)", "77", false),
          new Case("tensor_from_bytes(" + BYTES + ", 'int16', $)", "array(7)", "7", true),
          new Case("tensor_from_bytes(" + BYTES + ", 'uint8', $)", HUGE, "2000000000", true),
          new Case("tensor_from_bytes(" + BYTES + ", $, array(5))", "'char'", "char", true),
          new Case("tensor_reshape(t, $)", "array(7)", "7", false),
          new Case("tensor_reshape(t, $)", HUGE, "2000000000", true),
          new Case("tensor_as_strided(t, array(3), $)", "array(17)", "17", false),
          new Case("tensor_as_strided(t, array(2), array(1), $)", "-9", "-9", false),
          new Case(
              "tensor_as_strided(t, array(5), $)",
              "array(4611686018427387904)",
              "4611686018427387904",
              false),
          new Case("tensor_as_strided(t, $, array(0, 0, 0))", HUGE, "2000000000", true),
          new Case("tensor_cast(t, $)", "'float33'", "float33", true));

  @Test
  void literalsAreRefusedAtAnalysis() throws Exception {
    SparkSession spark = TestSpark.session();
    Checks checks = new Checks();
    for (Case each : CASES) {
      String constant = each.withLiteral().replace("(t,", "(" + T + ",");
      checks.add(
          constant, () -> assertRefusedAtAnalysis(each, () -> spark.sql("SELECT " + constant)));
      if (each.badForAnyTensor()) {
        checks.add(
            each.withLiteral(),
            () ->
                assertRefusedAtAnalysis(
                    each, () -> columns(spark, "0").selectExpr(each.withLiteral())));
      }
    }
    checks.run();
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void columnsAreRefusedBeforeAnyKernelRuns(String device) throws Exception {
    SparkSession spark = TestSpark.on(device);
    Checks checks = new Checks();
    for (Case each : CASES) {
      checks.add(
          each.withLiteral(),
          () ->
              assertRefusedInTask(
                  columns(spark, each.argument()).selectExpr(each.call().replace("$", "argument")),
                  each.function(),
                  each.value()));
    }
    checks.run();
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void malformedTensorsAreRefusedBeforeAnyKernelRuns(String device) throws Exception {
    SparkSession spark = TestSpark.on(device);
    Map<String, Row> tensors =
        Map.of(
            "23", RowFactory.create("float32", new int[] {2, 3}, new byte[23]),
            "28", RowFactory.create("float32", new int[] {2, 3}, new byte[28]),
            "-2", RowFactory.create("uint8", new int[] {-2, -3}, new byte[6]),
            "65536",
                RowFactory.create("uint8", new int[] {65536, 65536, 65536, 65536}, new byte[0]),
            "9", RowFactory.create("uint8", new int[] {1, 1, 1, 1, 1, 1, 1, 1, 1}, new byte[1]),
            "complex64", RowFactory.create("complex64", new int[] {1}, new byte[8]));
    Checks checks = new Checks();
    tensors.forEach(
        (value, t) ->
            checks.add(
                value,
                () ->
                    assertRefusedInTask(
                        new Query("tensor_flip(t)", "t TENSOR", RowFactory.create(t)).on(spark),
                        "tensor_flip",
                        value)));
    checks.run();
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void theProbeSeesTheLaunchOfAGoodQuery(String device) {
    Dataset<Row> query = columns(TestSpark.on(device), "1").selectExpr("tensor_flip(t, argument)");

    assertThat(launches(query)).isEqualTo(1);
  }

  @Test
  void anUnknownDeviceIsNamed() {
    SparkSession spark = TestSpark.on("abacus");

    assertThatThrownBy(() -> columns(spark, "0").selectExpr("tensor_flip(t)").collectAsList())
        .hasMessageContainingAll("spark.tensor.device", "abacus");
  }

  private static void assertRefusedAtAnalysis(Case each, Supplier<Dataset<Row>> query) {
    assertThatExceptionOfType(AnalysisException.class)
        .isThrownBy(() -> query.get().schema())
        // Spark adds the query's text, which would hold the value whatever we said.
        .withMessageMatching("(?s).*" + each.function() + ": [^\n]*" + each.value() + ".*");
  }

  private static void assertRefusedInTask(Dataset<Row> query, String function, String value) {
    assertThatExceptionOfType(TaskError.class).isThrownBy(query::collectAsList);
    assertThat(Query.error(query::collectAsList)).startsWith(function + ": ").contains(value);
    assertThat(launches(query)).as("kernel launches").isZero();
  }

  /** Reads the metric inside the task, because Spark drops the metrics of a task that fails. */
  private static long launches(Dataset<Row> query) {
    SQLMetric launches = Plans.tensorExecs(query).get(0).longMetric("kernelLaunches");
    return query
        .queryExecution()
        .toRdd()
        .toJavaRDD()
        .mapPartitions(rows -> List.of(drain(rows, launches)).iterator())
        .first();
  }

  private static long drain(Iterator<InternalRow> rows, SQLMetric launches) {
    try {
      rows.forEachRemaining(row -> {});
    } catch (RuntimeException e) {
      assertThat(e).hasStackTraceContaining("TensorException");
    }
    return launches.value();
  }

  /** One row of the tensor {@code t} and {@code argument}, hidden from the optimiser. */
  private static Dataset<Row> columns(SparkSession spark, String argument) {
    Dataset<Row> row = spark.sql("SELECT " + T + " AS t, " + argument + " AS argument");
    return Query.table(spark, row.schema(), row.collectAsList(), 1);
  }
}
