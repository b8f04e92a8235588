package io.sparktensor.spark.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.rule.TensorRule;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.math.BigDecimal;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds {@code tensor_cov_agg} to the textbook formula in exact arithmetic. */
class CovarianceTest {
  private static final String NO_RULE = "no rule";

  private final Random random = new Random(7);

  @ParameterizedTest
  @ValueSource(strings = {"jvm", NO_RULE})
  void groupsOfAnySizeAndDtypeLoseNothingToALargeMean(String device) {
    List<List<Tensor>> groups = new ArrayList<>();
    for (int rows : new int[] {2, 9, 300}) {
      groups.add(rows(rows, row -> doubles(3, 1e15)));
      groups.add(rows(rows, row -> floats(43, 1e6)));
      groups.add(rows(rows, row -> row % 3 == 0 ? floats(5, 0) : integers(5)));
    }
    groups.add(rows(300, row -> doubles(41, row == 0 ? 0 : 1e9)));
    check(device, groups);
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", Devices.OPENCL_AS_GPU})
  void onOpenCl(String device) {
    check(device, List.of(rows(150, row -> floats(67, 1e6))));
  }

  /** A few rows come back as they are, and many as one matrix and two vectors. */
  @ParameterizedTest
  @CsvSource({"15, 15360", "600, 528384"})
  void theDeviceMultipliesOnlyLongRunsAndKeepsThemWhole(int rows, long downloadBytes) {
    String vector = "tensor_pad_to(tensor(array(id), 'float32'), array(256))";
    Dataset<Row> query =
        session(Devices.OPENCL_AS_GPU)
            .sql("SELECT tensor_cov_agg(%s) FROM range(0, %s, 1, 1)".formatted(vector, rows));
    assertThat(Tensor.fromRow(query.collectAsList().get(0).getStruct(0)).toDoubles()[0])
        .isEqualTo(rows * (rows + 1) / 12.0);
    assertThat(Plans.metric(Plans.nodes(query, "TensorPartialsExec").get(0), "downloadBytes"))
        .isEqualTo(downloadBytes);
  }

  @Test
  void aWindowSeesEachFrame() {
    List<Tensor> rows = rows(30, row -> doubles(40, 1e12));
    List<Row> results =
        withInput("jvm", List.of(rows))
            .sql(
                """
                SELECT tensor_cov_agg(t, 0) OVER (ORDER BY id),
                  tensor_cov_agg(t, ddof => key) OVER (ORDER BY id ROWS 6 PRECEDING)
                FROM input WHERE t IS NOT NULL ORDER BY id""")
            .collectAsList();
    assertThat(results).hasSameSizeAs(rows);
    for (int end = 1; end <= rows.size(); end++) {
      Row result = results.get(end - 1);
      assertCovariance(result.getStruct(0), rows.subList(0, end), 0);
      assertCovariance(result.getStruct(1), rows.subList(Math.max(end - 7, 0), end), 0);
    }
  }

  /** Each result is what NumPy gives. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          array(id)                                | float64[] 2.5
          array(id = 0, id < 2), 0                 | float64[2, 2] [[0.16, 0.12], [0.12, 0.24]]
          array(id, -id, 1), 5                     | float64[3, 3] [[Infinity, -Infinity, NaN], [-Infinity, Infinity, NaN], [NaN, NaN, NaN]]
          IF(id = 0, array(1, 2), NULL)            | float64[2, 2] [[NaN, NaN], [NaN, NaN]]
          array(id, 0.1D), -5                      | float64[2, 2] [[1.0, 0.0], [0.0, 0.0]]
          array(id, IF(id = 1, double('inf'), 0))  | float64[2, 2] [[2.5, NaN], [NaN, NaN]]
          array(IF(id = 4, double('nan'), 0), id)  | float64[2, 2] [[NaN, NaN], [NaN, 2.5]]
          array_repeat(id, 0)                      | float64[0, 0] []
          """)
  void edges(String arguments, String expected) {
    for (String device : List.of("jvm", NO_RULE)) {
      String query =
          "SELECT tensor_to_string(tensor_div(tensor_round(tensor_mul(tensor_cov_agg(%s), 100)), 100)) FROM range(0, 5, 1, 1)";
      assertThat(session(device).sql(query.formatted(arguments)).first().getString(0))
          .isEqualTo(expected);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          id                       | rows must have rank 1, but one has shape []
          array(array(id, id))     | rows must have rank 1, but one has shape [1, 2]
          sequence(0, id DIV 20)    | a group has rows of shapes [1] and [2]
          array_repeat(id, 16380)  | rows have 16380 elements, and the limit is 16379
          array_repeat(id, 16000)  | the matrix of rows of 16000 elements takes 1953 MiB
          """)
  void refusesClearly(String argument, String message) {
    String query = "SELECT tensor_cov_agg(" + argument + ") FROM range(0, 40, 1, 1)";
    for (String device : List.of("jvm", NO_RULE)) {
      assertThatThrownBy(() -> session(device).sql(query).collect())
          .hasMessageContaining("tensor_cov_agg: " + message);
    }
  }

  private static List<Tensor> rows(int count, IntFunction<Tensor> row) {
    return IntStream.range(0, count).mapToObj(row).toList();
  }

  private Tensor doubles(int length, double mean) {
    return Tensor.of(random.doubles(length, mean, mean + 3).toArray());
  }

  private Tensor floats(int length, double mean) {
    float[] values = new float[length];
    for (int i = 0; i < length; i++) {
      values[i] = (float) (mean + random.nextGaussian());
    }
    return Tensor.of(values);
  }

  private Tensor integers(int length) {
    return Tensor.of(random.ints(length).toArray());
  }

  private static SparkSession session(String device) {
    SparkSession spark = TestSpark.on(device.equals(NO_RULE) ? "jvm" : device);
    if (device.equals(NO_RULE)) {
      spark.conf().set("spark.sql.optimizer.excludedRules", TensorRule.class.getName());
    }
    return spark;
  }

  private SparkSession withInput(String device, List<List<Tensor>> groups) {
    List<Row> rows = new ArrayList<>();
    for (int key = 0; key < groups.size(); key++) {
      for (Tensor row : groups.get(key)) {
        rows.add(RowFactory.create(key, rows.size(), row.toRow()));
      }
      rows.add(RowFactory.create(key, rows.size(), null));
    }
    Collections.shuffle(rows.subList(rows.size() / 2, rows.size()), random);
    SparkSession spark = session(device);
    spark.conf().set("spark.tensor.batchBytes", "16k");
    StructType schema =
        new StructType().add("key", "int").add("id", "int").add("t", Tensor.DATA_TYPE);
    spark.createDataFrame(rows, schema).createOrReplaceTempView("input");
    return spark;
  }

  private void check(String device, List<List<Tensor>> groups) {
    Dataset<Row> query =
        withInput(device, groups)
            .sql("SELECT key, tensor_cov_agg(t), tensor_cov_agg(t, 0) FROM input GROUP BY key");
    List<Row> results = query.collectAsList();
    assertThat(results).hasSameSizeAs(groups);
    for (Row result : results) {
      assertCovariance(result.getStruct(1), groups.get(result.getInt(0)), 1);
      assertCovariance(result.getStruct(2), groups.get(result.getInt(0)), 0);
    }
    List<SparkPlan> operators = Plans.nodes(query, "TensorPartialsExec");
    assertThat(operators).hasSize(device.equals(NO_RULE) ? 0 : 1);
    for (SparkPlan operator : operators) {
      assertThat(Plans.metric(operator, "kernelLaunches")).isPositive();
      assertThat(Plans.metric(operator, "jvmBatches") > 0).isEqualTo(device.equals("jvm"));
    }
  }

  /** An element may be off by a few roundings of the product of its two deviations. */
  private static void assertCovariance(Row result, List<Tensor> rows, int ddof) {
    int length = rows.get(0).size();
    Tensor actual = Tensor.fromRow(result);
    assertThat(actual.dtype()).isEqualTo(DType.FLOAT64);
    assertThat(actual.shape()).containsExactly(length, length);
    BigDecimal[][] columns = new BigDecimal[length][rows.size()];
    for (int row = 0; row < rows.size(); row++) {
      double[] values = rows.get(row).toDoubles();
      for (int i = 0; i < length; i++) {
        columns[i][row] = new BigDecimal(values[i]);
      }
    }
    double[] deviations =
        IntStream.range(0, length)
            .mapToDouble(i -> Math.sqrt(covariance(columns[i], columns[i], ddof)))
            .toArray();
    double[] elements = actual.toDoubles();
    for (int i = 0; i < length; i++) {
      for (int j = 0; j <= i; j++) {
        assertThat(elements[i * length + j])
            .isEqualTo(elements[j * length + i])
            .isCloseTo(
                covariance(columns[i], columns[j], ddof),
                within(1e-14 * deviations[i] * deviations[j]));
      }
    }
  }

  private static double covariance(BigDecimal[] x, BigDecimal[] y, int ddof) {
    BigDecimal ofX = BigDecimal.ZERO;
    BigDecimal ofY = BigDecimal.ZERO;
    BigDecimal ofBoth = BigDecimal.ZERO;
    for (int row = 0; row < x.length; row++) {
      ofX = ofX.add(x[row]);
      ofY = ofY.add(y[row]);
      ofBoth = ofBoth.add(x[row].multiply(y[row]));
    }
    BigDecimal scaled = ofBoth.multiply(BigDecimal.valueOf(x.length)).subtract(ofX.multiply(ofY));
    return scaled.doubleValue() / ((double) x.length * (x.length - ddof));
  }
}
