package io.sparktensor.spark.expression;

import static io.sparktensor.spark.testing.Queries.explain;
import static io.sparktensor.spark.testing.Queries.rows;
import static org.apache.spark.sql.functions.array;
import static org.apache.spark.sql.functions.call_function;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.spark.testing.Queries;
import io.sparktensor.spark.testing.TestSpark;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.apache.spark.SparkThrowableHelper;
import org.apache.spark.sql.AnalysisException;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.QueryExecution;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class AnalysisTest {
  private static SparkSession spark;

  @BeforeAll
  static void start() {
    spark = Queries.session();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          tensor_sum('a') | tensor_sum: t must be a tensor | but is STRING
          tensor_sum(X'00') | but is BINARY | use tensor_from_bytes
          tensor_sum(named_struct('dtype', 'int8')) | tensor_sum: t must be a tensor | STRUCT<dtype
          tensor_sum(t, 0.5) | tensor_sum: axes must be an integer or an array | DECIMAL(1,1)
          tensor_sum(t, keepdims => 1) | keepdims must be true or false | INT
          tensor_pad(t, array(1, 2)) | tensor_pad: widths must be | ARRAY<INT>
          tensor_random_flip(t, 0, 0.5, 1.5) | key must be an integer, a string or BINARY | DECIMAL
          tensor_item(t, t.dtype) | tensor_item: type | must be a literal
          tensor_to_array(t, ndim => size(t.shape)) | tensor_to_array: ndim | must be a literal
          tensor_to_array(t, ndim => 9) | tensor_to_array: ndim must be 1 to 8 | 9
          tensor_item(t, 'complex') | tensor_item: | complex
          tensor_cast(t, 'float') | tensor_cast: | unknown dtype 'float'
          tensor_pad(t, -1) | tensor_pad: | -1
          tensor_flip(tensor(array(1, 2)), 3) | tensor_flip: | axis 3
          tensor_flip(t, array(0, NULL)) | tensor_flip: axes holds NULL | index 1
          tensor_add(t, array(array(1), array(1, 2))) | tensor_add: | axis 1 has lengths 1 and 2
          tensor_add(t, array(1, NULL)) | tensor_add: | NULL
          tensor_flip(t, dim => 0) | tensor_flip | `dim`
          tensor_flip(t, 0, axis => 0) | tensor_flip | axes is given twice; axis is another name
          tensor_softmax(t, axis => 0, axes => 0) | tensor_softmax | axis is given twice
          tensor_softmax(t, axes => array(0, 1)) | tensor_softmax | one axis, but is given the axes [0,1]
          tensor_flip(t, 0, axes => 0) | tensor_flip | DUPLICATE
          tensor_flip(t, 0, 1) | tensor_flip | WRONG_NUM_ARGS
          tensor_cast(t) | tensor_cast | `dtype`
          """)
  void refusesBadArgumentsAtAnalysis(String call, String subject, String detail) {
    assertThatThrownBy(() -> spark.sql("SELECT " + call + " FROM vectors"))
        .hasMessageContainingAll(subject, detail)
        .isInstanceOfSatisfying(
            AnalysisException.class,
            // PySpark builds the message again, from the condition.
            e ->
                assertThat(SparkThrowableHelper.getMessage(e.getCondition(), e.messageParameters()))
                    .contains(subject, detail));
  }

  @Test
  void plansPrintAsJsonForLineageListeners() {
    QueryExecution query =
        TestSpark.on("jvm")
            .sql(
                """
       SELECT tensor_sum_agg(tensor_add(t, sequence(1, 20000))), tensor_stack_agg(t, id), count(try_tensor(tensor_item(t))),
         count(IF(id > 0, tensor_flip(t), NULL)), max(tensor_encode_npy(t)), tensor_var_agg(t)
       FROM (SELECT id, tensor(array(id)) AS t FROM range(3))""")
            .queryExecution();
    assertThat(
            List.of(
                query.analyzed().toJSON(),
                query.optimizedPlan().toJSON(),
                query.sparkPlan().toJSON()))
        .allSatisfy(
            json ->
                assertThat(json).contains("StatisticAggregate", "StackAggregate", "TensorCall"));
    assertThat(
            TestSpark.on("jvm")
                .sql("SELECT tensor_sum_agg(array(id)) FROM range(3)")
                .queryExecution()
                .sparkPlan()
                .toJSON())
        .contains("exec.TensorExec", "StatisticAggregate");
  }

  @Test
  void describesEveryFunction() {
    for (Declaration function : Catalog.all()) {
      assertThat(String.join("\n", rows(spark.sql("DESC FUNCTION EXTENDED " + function.name()))))
          .contains(function.signature(), function.doc(), function.example());
    }
  }

  @Test
  void namesColumnsAsTheyWereWritten() {
    Dataset<Row> query =
        spark.sql(
            "SELECT tensor_sum(tensor_flip(t), KEEPDIMS => true), tensor_cast(t, 'int8') FROM vectors");
    assertThat(query.columns())
        .containsExactly("tensor_sum(tensor_flip(t), keepdims => true)", "tensor_cast(t, int8)");
  }

  @Test
  void onlyArraysOfPlainNumbersAreWeak() {
    Map<String, String> expected = new LinkedHashMap<>();
    for (String weak :
        List.of(
            "array(0.5)",
            "array(1e-3)",
            "array(1, 0.5, 1e0)",
            "array(array(1), array(-0.5))",
            "array(3000000000)",
            "array(0.485 * 255, 1 / 255, -(2))",
            "0.5D",
            "id",
            "CAST(id AS DOUBLE)")) {
      expected.put(weak, "float16");
    }
    // NumPy's promotion of float16 with each array's own dtype.
    expected.put("array(1L)", "float64");
    expected.put("array(0.5D)", "float64");
    expected.put("array(0.5, -1e0d)", "float64");
    expected.put("array(1BD)", "float64");
    expected.put("array(0.5F)", "float32");
    expected.put("array(1S)", "float32");
    expected.put("array(CAST(1 AS INT))", "float64");
    expected.put("array(double(1))", "float64");
    expected.put("CAST(array(0.5) AS ARRAY<DOUBLE>)", "float64");
    expected.put("array(id)", "float64");
    expected.put("folded", "float64");
    String columns =
        expected.keySet().stream()
            .map(operand -> "tensor_add(tensor(1, 'float16'), " + operand + ").dtype")
            .collect(Collectors.joining(", "));
    Row row =
        spark
            .sql(
                "SELECT /* \uD83D\uDE00 */ "
                    + columns
                    + " FROM (SELECT id, array(0.5) folded FROM range(1))")
            .first();
    Map<String, String> actual = new LinkedHashMap<>();
    expected.keySet().forEach(operand -> actual.put(operand, row.getString(actual.size())));
    assertThat(actual).isEqualTo(expected);
  }

  @Test
  void dataFrameLiteralsAreWeakUnlessTheyChooseAType() {
    Column[] dtypes =
        Stream.of(
                array(lit(0.5), lit(1)),
                lit(new double[] {0.5}),
                array(lit(1L)),
                array(lit(0.5).cast("double")))
            .map(operand -> call_function("tensor_add", expr("tensor(1, 'float16')"), operand))
            .map(sum -> sum.getField("dtype"))
            .toArray(Column[]::new);
    assertThat(rows(spark.range(1).select(dtypes)))
        .containsExactly("float16 float16 float64 float64");
  }

  @Test
  void aNullArgumentGivesNull() {
    assertThat(
            rows(
                spark.sql(
                    """
                    SELECT tensor_flip(NULL), tensor_flip(t, NULL), tensor_add(t, CAST(NULL AS INT)),
                      tensor_item(tensor_sum(t), NULL), tensor_to_array(t, 'int', NULL),
                      tensor_random_flip(t, 0, 0.5, nullif(id, 0)), tensor_sum(t, nullif(id, 0))
                    FROM vectors WHERE id = 0""")))
        .containsExactly("null null null null null null null");
  }

  @Test
  void smallConstantsServeInValues() {
    assertThat(
            rows(
                spark.sql(
                    """
                    SELECT tensor_to_array(t, 'int')
                    FROM VALUES (tensor_flip(tensor(array(1, 2)))), (NULL) AS v(t)""")))
        .containsExactly("(2, 1)", "null");
  }

  @Test
  void aLargeConstantResultIsNotFolded() {
    Dataset<Row> query =
        spark.sql("SELECT tensor_pad(tensor(array(1L)), 6500000) AS padded FROM range(2)");
    assertThat(explain(query)).contains("TensorExec fused [tensor_pad(").hasSizeLessThan(500);
  }

  @Test
  void largeLiteralsAreNotPrinted() {
    Column bytes =
        call_function(
            "tensor_from_bytes", lit(new byte[1 << 20]), lit("uint8"), array(lit(1 << 20), lit(1)));
    Column sum =
        call_function(
            "tensor_add", call_function("tensor_add", expr("t"), bytes), lit(new int[3000]));
    Dataset<Row> query = spark.table("vectors").select(sum);
    assertThat(query.columns()[0])
        .contains("<1048576 bytes>", "<3000 values>")
        .hasSizeLessThan(200);
    assertThat(query.queryExecution().toString()).hasSizeLessThan(4000 + parsedLength(query));
  }

  /** The unresolved plan is Spark's own, and prints whatever it was given. */
  private static int parsedLength(Dataset<Row> query) {
    return query.queryExecution().logical().toString().length();
  }

  @Test
  void anUnknownDeviceFailsWhereverTheCallRuns() {
    SparkSession lost = TestSpark.on("no such device");
    for (String query :
        List.of(
            "SELECT tensor(1)",
            "SELECT tensor(x) FROM VALUES (1) AS v(x)",
            "SELECT IF(id > 0, tensor(id), NULL) FROM range(2)",
            "SELECT tensor(id) FROM range(2)")) {
      assertThatThrownBy(() -> lost.sql(query).collect(), query)
          .hasMessageContaining("no such device");
    }
  }
}
