package io.sparktensor.spark.expression;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.execution.SparkPlan;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A call whose result has two parts. In {@code vectors}, {@code t} is {@code [id, 1, 2]}. */
class TopTest {
  private static final String TEXT = "tensor_to_string(top.values), tensor_to_string(top.indices)";
  private static final List<String> EXPECTED =
      List.of("uint8[2] [2, 1] int64[2] [2, 1]", "uint8[2] [9, 2] int64[2] [0, 2]");

  private final SparkSession spark = Queries.session();

  @Test
  void theFieldsFuseWithTheCallsAroundThem() {
    Dataset<Row> query =
        spark.sql(
            "SELECT "
                + TEXT
                + " FROM (SELECT tensor_topk(tensor_add(t, 0), 2) top FROM vectors WHERE id % 9 = 0)");
    assertThat(Queries.rows(query)).isEqualTo(EXPECTED);
    assertThat(Plans.tensorExecs(query)).hasSize(1);
    assertThat(Queries.explain(query))
        .containsPattern("tensor_to_string\\(tensor_topk\\(.*\\)\\.indices\\)");
    Plans.assertRanOn(query, "jvm");
  }

  @ParameterizedTest
  @ValueSource(strings = {"tensor_topk(t, 2)", "IF(id >= 0, tensor_topk(t, 2), NULL)"})
  void theWholeStructSurvivesAShuffle(String top) {
    Dataset<Row> tops =
        spark.sql("SELECT " + top + " top FROM vectors WHERE id % 9 = 0").repartition(1);
    tops.createOrReplaceTempView("tops");
    assertThat(Queries.rows(spark.sql("SELECT " + TEXT + " FROM tops")))
        .containsExactlyInAnyOrderElementsOf(EXPECTED);
  }

  @Test
  void bothPartsSeeTheSameRandomArgument() {
    Dataset<Row> query =
        spark.sql(
            """
        SELECT tensor_item(top.values) > 0.5, tensor_item(top.indices) = 0
        FROM (SELECT tensor_topk(array(rand(), 0.5D), 1) top FROM range(0, 64, 1, 1))""");
    assertThat(Set.copyOf(Queries.rows(query)))
        .containsExactlyInAnyOrder("true true", "false false");
  }

  @Test
  void compoundResultsLeaveAsColumns() {
    SparkPlan operator =
        Plans.tensorExecs(
                spark.sql(
                    "SELECT tensor_topk(t, 1), tensor_tiles(t, 2), tensor_unstack(t), tensor_nonzero(t) FROM vectors WHERE id = 9"))
            .get(0);
    List<String> rows =
        operator.executeColumnar().toJavaRDD().map(batch -> describe(batch.getRow(0))).collect();
    assertThat(rows).containsExactly("[9] [2] [1] 3");
  }

  private static String describe(InternalRow row) {
    return String.join(
        " ",
        Arrays.toString(row.getStruct(0, 2).getStruct(0, 3).getBinary(2)),
        Arrays.toString(row.getArray(1).getStruct(1, 2).getStruct(1, 3).getBinary(2)),
        Arrays.toString(row.getArray(2).getStruct(1, 3).getBinary(2)),
        String.valueOf(row.getArray(3).numElements()));
  }
}
