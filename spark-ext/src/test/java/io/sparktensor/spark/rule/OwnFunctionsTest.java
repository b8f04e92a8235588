package io.sparktensor.spark.rule;

import static io.sparktensor.spark.TensorFunctions.tensor_div;
import static io.sparktensor.spark.TensorFunctions.tensor_flip;
import static io.sparktensor.spark.TensorFunctions.tensor_max;
import static io.sparktensor.spark.TensorFunctions.tensor_to_string;
import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import java.util.List;
import java.util.function.UnaryOperator;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class OwnFunctionsTest {
  private static final String TENSOR = "STRUCT<dtype: STRING, shape: ARRAY<INT>, data: BINARY>";

  private static SparkSession spark;

  @BeforeAll
  static void createFunctions() {
    spark = Queries.session();
    for (String function :
        List.of(
            "TEMPORARY FUNCTION mirror(t %1$s) RETURN tensor_flip(t)",
            "TEMPORARY FUNCTION peak(t %1$s) RETURNS %1$s RETURN tensor_div(t, tensor_max(t))",
            "TEMPORARY FUNCTION affine(t %1$s, k DOUBLE DEFAULT 2) RETURN tensor_add(tensor_mul(t, k), k)",
            "TEMPORARY FUNCTION both(t %1$s) RETURN tensor_sub(peak(mirror(t)), affine(t))",
            "TEMPORARY FUNCTION total(t %1$s) RETURN tensor_item(tensor_sum(tensor_mul(t, t)))",
            "TEMPORARY FUNCTION grid(t %1$s, n INT) RETURNS ARRAY<ARRAY<DOUBLE>> RETURN tensor_to_array(tensor_reshape(tensor_pad(t, n), array(n, -1)), 'double', 2)",
            "OR REPLACE FUNCTION kept_square(t %1$s) RETURN tensor_mul(t, t)")) {
      spark.sql("CREATE " + function.formatted(TENSOR));
    }
  }

  private static void assertSame(Dataset<Row> own, Dataset<Row> written) {
    assertThat(Queries.rows(own)).isNotEmpty().isEqualTo(Queries.rows(written));
    assertThat(Plans.tensorExecs(own)).as(Queries.explain(own)).hasSize(1);
    assertThat(Queries.operators(own))
        .as(Queries.explain(own))
        .isEqualTo(Queries.operators(written));
    assertThat(Queries.explain(own)).doesNotContain("row by row");
    assertThat(Plans.metric(own, "kernelLaunches"))
        .isPositive()
        .isEqualTo(Plans.metric(written, "kernelLaunches"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tensor_sum(mirror(tensor_pad(t, 1))) | tensor_sum(tensor_flip(tensor_pad(t, 1)))
          peak(mirror(t))              | tensor_div(tensor_flip(t), tensor_max(tensor_flip(t)))
          affine(mirror(t), 3)         | tensor_add(tensor_mul(tensor_flip(t), 3D), 3D)
          affine(mirror(t), id + 1)    | tensor_add(tensor_mul(tensor_flip(t), double(id + 1)), double(id + 1))
          kept_square(kept_square(t))  | tensor_mul(tensor_mul(t, t), tensor_mul(t, t))
          both(tensor_flip(t))         | tensor_sub(tensor_div(tensor_flip(tensor_flip(t)), tensor_max(tensor_flip(tensor_flip(t)))), tensor_add(tensor_mul(tensor_flip(t), 2D), 2D))
          affine(mirror(t), (SELECT max(id) FROM range(4))) | tensor_add(tensor_mul(tensor_flip(t), (SELECT double(max(id)) FROM range(4))), (SELECT double(max(id)) FROM range(4)))
          """)
  void aSqlFunctionFusesLikeItsChain(String own, String written) {
    String query = "SELECT tensor_to_string(%s) FROM vectors";
    assertSame(spark.sql(query.formatted(own)), spark.sql(query.formatted(written)));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT id FROM vectors WHERE %s > 20",
        "SELECT label, sum(%s) FROM vectors GROUP BY label",
        "SELECT id, %s + 1 AS s FROM vectors ORDER BY s DESC"
      })
  void itFusesInOtherOperators(String query) {
    String written = "tensor_item(tensor_sum(tensor_mul(tensor_flip(t), tensor_flip(t))))";
    assertSame(spark.sql(query.formatted("total(mirror(t))")), spark.sql(query.formatted(written)));
  }

  @Test
  void aDeclaredResultTypeCostsNoCopy() {
    assertSame(
        spark.sql("SELECT grid(mirror(t), 1) FROM vectors"),
        spark.sql(
            "SELECT tensor_to_array(tensor_reshape(tensor_pad(tensor_flip(t), 1), array(1, -1)), 'double', 2) FROM vectors"));
  }

  @Test
  void aRandomArgumentIsDrawnOnce() {
    Dataset<Row> query =
        spark.sql("SELECT tensor_item(affine(tensor(id * 0 - 1), rand())) FROM range(5)"); // -k + k
    assertThat(Queries.rows(query)).containsOnly("0.0");
  }

  @Test
  void aJavaHelperFusesLikeItsChain() {
    UnaryOperator<Column> peak = t -> tensor_div(t, tensor_max(t));
    assertSame(
        spark.table("vectors").select(tensor_to_string(peak.apply(tensor_flip(col("t"))))),
        spark.sql(
            "SELECT tensor_to_string(tensor_div(tensor_flip(t), tensor_max(tensor_flip(t)))) FROM vectors"));
  }
}
