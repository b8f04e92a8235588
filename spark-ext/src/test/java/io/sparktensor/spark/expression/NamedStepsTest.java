package io.sparktensor.spark.expression;

import static io.sparktensor.spark.TensorFunctions.tensor_add;
import static io.sparktensor.spark.TensorFunctions.tensor_concat;
import static io.sparktensor.spark.TensorFunctions.tensor_flip;
import static io.sparktensor.spark.TensorFunctions.tensor_gt;
import static io.sparktensor.spark.TensorFunctions.tensor_slice;
import static io.sparktensor.spark.TensorFunctions.tensor_sub;
import static io.sparktensor.spark.TensorFunctions.tensor_to_array;
import static io.sparktensor.spark.TensorFunctions.tensor_where;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.when;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.spark.testing.BothWays;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Chains in which each step reads the one before it more than once. */
class NamedStepsTest {
  /** Written out, such a chain would have more calls than any machine can visit. */
  private static final int STEPS = 40;

  private final SparkSession spark = Queries.session();

  private static Column step(Column t) {
    return tensor_where(tensor_gt(t, 6), tensor_sub(t, 5), tensor_add(tensor_flip(t), 2));
  }

  private static int[] step(int[] t) {
    return IntStream.range(0, 3).map(i -> t[i] > 6 ? t[i] - 5 : t[2 - i] + 2).toArray();
  }

  private static <T> T repeated(T start, UnaryOperator<T> step) {
    return Stream.iterate(start, step).skip(STEPS).findFirst().orElseThrow();
  }

  private static List<String> expected(UnaryOperator<int[]> step) {
    return IntStream.range(0, 10)
        .mapToObj(id -> text(repeated(new int[] {id, 1, 2}, step)))
        .toList();
  }

  private static String text(int[] values) {
    return Arrays.toString(values).replace('[', '(').replace(']', ')');
  }

  private Dataset<Row> select(Column tensor) {
    return spark.table("vectors").select(tensor_to_array(tensor, "int"));
  }

  @Test
  void aChainOfColumnsIsOneOperator() {
    Dataset<Row> query = select(repeated(col("t"), NamedStepsTest::step));

    assertThat(Queries.rows(query)).isEqualTo(expected(NamedStepsTest::step));
    assertThat(Plans.tensorExecs(query)).hasSize(1);
    assertThat(Plans.metric(query, "kernelLaunches")).isLessThanOrEqualTo(STEPS);
  }

  @Test
  void aChainOfProjectionsComputesEachStepOnce() {
    Dataset<Row> query =
        repeated(spark.table("vectors"), rows -> rows.withColumn("t", step(col("t"))))
            .select(tensor_to_array(col("t"), "int"));

    assertThat(Queries.rows(query)).isEqualTo(expected(NamedStepsTest::step));
    assertThat(Plans.metric(query, "kernelLaunches")).isLessThanOrEqualTo(STEPS);
  }

  @Test
  void aGuardedChainRunsRowByRow() {
    Column chain = when(col("id").geq(0), repeated(col("t"), NamedStepsTest::step));

    assertThat(Queries.rows(select(chain))).isEqualTo(expected(NamedStepsTest::step));
  }

  @Test
  void aChainOfConstantsIsComputedOnce() {
    Column constant = repeated(expr("tensor(array(4, 1, 2))"), NamedStepsTest::step);

    assertThat(Queries.rows(select(tensor_add(constant, expr("id - id")))))
        .containsOnly(expected(NamedStepsTest::step).get(4));
  }

  @Test
  @Timeout(60) // Planning that followed each path would take many minutes.
  void aStepMayReadEarlierOnesAndArrays() {
    Column rotated =
        repeated(
            col("t"), t -> tensor_concat(List.of(tensor_slice(t, 1, 3), tensor_slice(t, 0, 1))));
    Column[] fibonacci =
        repeated(
            new Column[] {col("t"), col("t")},
            last -> new Column[] {last[1], tensor_add(last[0], last[1])});

    assertThat(Queries.rows(select(rotated)))
        .isEqualTo(expected(t -> new int[] {t[1], t[2], t[0]}));
    // The 42nd Fibonacci number, in uint8.
    assertThat(Queries.rows(select(fibonacci[1])).get(3))
        .isEqualTo(text(IntStream.of(3, 1, 2).map(x -> x * 267_914_296 & 255).toArray()));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          tensor_let('x', tensor_add(t, 1), $sum(tensor_mul(X, X)))                              | 29
          tensor_let('x', t, $sum(tensor_add(X, tensor_let('x', tensor_add(X, 1), tensor_mul(X, X))))) | 35
          tensor_let('x', t, $sum(tensor_add(tensor_let('x', 1, tensor_add(X, X)), X)))          | 12
          tensor_let('x', tensor_flip(t), $sum(tensor_mul(X, size(X.shape) + $sum(X))))          | 42
          tensor_let('x', t, $sum(tensor_add(X, tensor_decode_npy(tensor_encode_npy(X)))))       | 12
          tensor_let('x', t, $sum(tensor_add(tensor_topk(X, 1).values, X)))                      | 15
          tensor_let('x', t, transform(array(1, 2), n -> $sum(tensor_mul(X, n))))[1]             | 12
          tensor_let('x', tensor_add(t, 1), $sum(tensor_sum_agg(tensor_add(X, X))))              | 18
          tensor_let('x', t, $sum(try_tensor(tensor_reshape(tensor_add(X, X), 2))))              | null
          try_tensor($sum(tensor_let('x', tensor_reshape(t, 2), tensor_add(X, X))))              | null
          tensor_let('x', NULL, $sum(tensor_add(X, X)))                                          | null
          tensor_let('x', struct(t.data, t.shape, t.dtype), X.dtype)                             | uint8
          """)
  void aNameHoldsAnywhereInsideItsLet(String expression, String result) throws Exception {
    BothWays both = BothWays.start();
    String query =
        "SELECT %s FROM vectors WHERE id = 3"
            .formatted(BothWays.expand(expression).replace("X", "tensor_ref('x')"));

    both.each(session -> assertThat(Queries.rows(session.sql(query))).containsExactly(result));
  }

  @Test
  void sparkComputesNoPartOfALetApart() {
    String square = "tensor_let('x', tensor(n), tensor_mul(tensor_neg(X), tensor_neg(X)))";
    String query =
        "SELECT tensor_item(%s), tensor_item(tensor_neg(%<s)) FROM VALUES (3), (4) AS v(n)";

    assertThat(Queries.rows(spark.sql(query.formatted(square.replace("X", "tensor_ref('x')")))))
        .containsExactly("9.0 -9.0", "16.0 -16.0");
  }

  @Test
  void aNameNeedsItsLet() {
    assertThatThrownBy(
            () -> spark.sql("SELECT tensor_let('y', t, tensor_neg(tensor_ref('x'))) FROM vectors"))
        .hasMessageContaining("tensor_ref: no tensor_let around it names 'x'");
    assertThatThrownBy(() -> spark.sql("SELECT tensor_let(t.dtype, t, t) FROM vectors"))
        .hasMessageContaining("tensor_let: name must be a literal string");
  }
}
