package io.sparktensor.spark.results;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.TestSpark;
import org.apache.spark.sql.Row;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Results that a comparison within a tolerance would not tell from wrong ones. */
class EdgeValuesTest {
  /** The values are those of {@code numpy.power(x, 0.5)} in NumPy 2.5. */
  @ParameterizedTest
  @ValueSource(strings = {"jvm", "opencl"})
  void aPowerOfOneHalfIsTheSquareRoot(String device) {
    String power = "tensor_to_array(tensor_pow(tensor(x, '%s'), 0.5))";
    Row row =
        TestSpark.on(device)
            .sql("SELECT array(double('-inf'), double('-0.0'), id) AS x FROM range(9, 10)")
            .selectExpr(
                power.formatted("float64"),
                power.formatted("float32"),
                power.formatted("bfloat16"),
                power.formatted("float16"))
            .head();
    for (int column = 0; column < 3; column++) {
      assertThat(row.<Double>getList(column)).containsExactly(Double.NaN, -0.0, 3.0);
    }
    assertThat(row.<Double>getList(3)).containsExactly(Double.POSITIVE_INFINITY, 0.0, 3.0);
  }

  /** In float64, 3 / (sqrt(3) * sqrt(3)) is above 1. */
  @ParameterizedTest
  @ValueSource(strings = {"jvm", "opencl"})
  void aCosineStaysWithinOne(String device) {
    Row row =
        TestSpark.on(device)
            .sql(
                """
            SELECT tensor_to_array(tensor_cosine_similarity(
              array(array(id, 1D, 1D), array(-1D, -1D, -1D), array(double('nan'), 1D, 1D)), array(1, 1, 1)))
            FROM range(1, 2)""")
            .head();
    assertThat(row.<Double>getList(0)).containsExactly(1.0, -1.0, Double.NaN);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jvm", "opencl"})
  void aBoolIndexIsZeroOrOne(String device) {
    Row row =
        TestSpark.on(device)
            .sql(
                "SELECT tensor_to_array(tensor_take(array(10, 20, 30), array(id = 0, false, true)), 'int') FROM range(1)")
            .head();
    assertThat(row.<Integer>getList(0)).containsExactly(20, 10, 20);
  }
}
