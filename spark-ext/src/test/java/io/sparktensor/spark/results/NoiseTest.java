package io.sparktensor.spark.results;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.results.reference.Reference;
import io.sparktensor.spark.testing.TestSpark;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.function.DoubleUnaryOperator;
import java.util.stream.IntStream;
import org.apache.commons.math3.distribution.NormalDistribution;
import org.apache.commons.math3.stat.correlation.PearsonsCorrelation;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** {@code tensor_rand} and {@code tensor_randn}. */
class NoiseTest {
  private static final String DEVICES = "io.sparktensor.spark.results.ElementwiseEdgesTest#devices";
  private static final int SIDE = 400;

  /** Stored results depend on these bits. Their digests come from the Python in docs/random.md. */
  @ParameterizedTest
  @MethodSource(DEVICES)
  void drawsNeverChange(String device) {
    Query query =
        new Query(
            "array(md5(tensor_rand(array(200, 500), key, 3).data), md5(tensor_randn(100000, key, 3).data))",
            "key STRING",
            RowFactory.create("cat.jpg"));
    assertThat(query.collect(TestSpark.on(device)).get(0).<String>getList(0))
        .containsExactly("d69996cefa282feb2db2226df87dff9a", "66c5e993abe9ac22f3a456e4d6bc91c7");
  }

  @Test
  void theSeriesAreCloseToTheLogarithmAndTheSine() {
    Query query = new Query("tensor_randn(50000, key, -1)", "key INT", RowFactory.create(-5));
    NaiveTensor expected =
        (NaiveTensor)
            Reference.call(
                "tensor_randn", Map.of("shape", new int[] {50_000}, "key", -5, "seed", -1));
    Row drawn = query.collect(TestSpark.on("jvm")).get(0).getStruct(0);
    assertThat(expected.mismatch(NaiveTensor.ofRow(drawn))).isEmpty();
  }

  @Test
  void drawsHaveTheirDistributionAndAreUncorrelated() {
    double[] uniform = draws("tensor_rand(%s, id)");
    double[] normal = draws("tensor_randn(%s, id)");
    assertDistribution(uniform, x -> x);
    assertDistribution(normal, new NormalDistribution()::cumulativeProbability);
    assertUncorrelated(uniform, Arrays.stream(normal).map(Math::abs).toArray(), 0);
    assertUncorrelated(normal, draws("tensor_randn(%s, id, seed => 1)"), 0);
    for (double[] draws : List.of(uniform, normal)) {
      assertUncorrelated(draws, draws, 1); // the next position
      assertUncorrelated(draws, draws, SIDE); // the next key
    }
  }

  private static double[] draws(String call) {
    return TestSpark.on("jvm")
        .range(SIDE)
        .selectExpr("tensor_to_array(" + call.formatted(SIDE) + ")")
        .collectAsList()
        .stream()
        .flatMap(row -> row.<Double>getList(0).stream())
        .mapToDouble(x -> x)
        .toArray();
  }

  /** Kolmogorov and Smirnov's test, at a level of 0.001. */
  private static void assertDistribution(double[] draws, DoubleUnaryOperator below) {
    double[] shares = Arrays.stream(draws).sorted().map(below).toArray();
    double gap =
        IntStream.range(0, shares.length)
            .mapToDouble(i -> Math.abs(shares[i] - (i + 0.5) / shares.length))
            .max()
            .orElseThrow();
    assertThat(gap * Math.sqrt(shares.length)).isLessThan(1.95);
  }

  private static void assertUncorrelated(double[] a, double[] b, int lag) {
    double correlation =
        new PearsonsCorrelation()
            .correlation(Arrays.copyOf(a, a.length - lag), Arrays.copyOfRange(b, lag, b.length));
    assertThat(correlation * Math.sqrt(a.length)).isBetween(-3.3, 3.3);
  }
}
