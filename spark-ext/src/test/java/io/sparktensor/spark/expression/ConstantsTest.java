package io.sparktensor.spark.expression;

import static io.sparktensor.spark.TensorFunctions.tensor_add;
import static io.sparktensor.spark.TensorFunctions.tensor_item;
import static io.sparktensor.spark.TensorFunctions.tensor_mul;
import static io.sparktensor.spark.TensorFunctions.tensor_sum;
import static io.sparktensor.spark.TensorFunctions.tensor_take;
import static org.apache.spark.sql.functions.call_function;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.expr;
import static org.apache.spark.sql.functions.lit;
import static org.apache.spark.sql.functions.sum;
import static org.apache.spark.sql.functions.when;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.Queries;
import io.sparktensor.spark.testing.TestSpark;
import java.lang.management.ManagementFactory;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.ExplainMode;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.util.Utils;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class ConstantsTest {
  /** The constants hold 1 to this many, as int32. */
  private static final int LENGTH = 1 << 18;

  private static final long BYTES = 4L * LENGTH;
  private static final long SUM = (long) LENGTH * (LENGTH + 1) / 2;
  private static final String STORED = "(SELECT t FROM stored)";

  private final SparkSession spark = session("jvm");

  private static SparkSession session(String device) {
    SparkSession spark = TestSpark.on(device);
    spark
        .range(1, 2, 1, 1)
        .selectExpr("id", "sequence(int(id), " + LENGTH + ") AS values")
        .selectExpr("id", "values", "tensor(values) AS t")
        .createOrReplaceTempView("stored");
    return spark;
  }

  private static int[] counting() {
    return IntStream.rangeClosed(1, LENGTH).toArray();
  }

  private static Column total(Object constant) {
    return tensor_item(tensor_sum(tensor_add(col("id"), constant)), "bigint");
  }

  private static List<Long> longs(Dataset<Row> query) {
    return query.collectAsList().stream().map(row -> row.<Long>getAs(0)).toList();
  }

  private static List<Long> totals(int rows) {
    return LongStream.range(0, rows).mapToObj(id -> SUM + id * LENGTH).toList();
  }

  /** No task is sent more than the whole plan and the whole of the last stage's lineage. */
  private static void assertTasksAreSmall(Dataset<Row> query) {
    for (SparkPlan operator : Plans.nodes(query)) {
      if (!operator.nodeName().startsWith("WholeStageCodegen")) {
        assertThat(Utils.serialize(operator).length).as(operator.nodeName()).isLessThan(100_000);
      }
    }
    for (SparkPlan operator : Plans.tensorExecs(query)) {
      assertThat(Utils.serialize(operator.execute()).length).isLessThan(100_000);
    }
  }

  private static Stream<Object> constants() {
    return Stream.of(
        Tensor.of(counting()),
        counting(),
        new int[][] {counting()},
        expr(STORED),
        expr("(SELECT values FROM stored)"),
        expr("tensor_concat(array(" + STORED + "))"),
        expr("try_tensor(tensor_flip(" + STORED + "))"),
        expr("tensor_decode_npy((SELECT tensor_encode_npy(t) FROM stored))"));
  }

  @Test
  void aConstantIsInNoTextAndNoTask() {
    for (Object constant : constants().toList()) {
      Dataset<Row> query = spark.range(0, 4, 1, 2).select(total(constant));
      assertThat(longs(query)).isEqualTo(totals(4));
      assertThat(query.columns()[0].length()).isLessThan(200);
      for (String mode : List.of("simple", "extended", "cost", "formatted")) {
        String text = query.queryExecution().explainString(ExplainMode.fromString(mode));
        assertThat(text.length()).as(mode).isLessThan(10_000);
      }
      assertTasksAreSmall(query);
    }
  }

  @Test
  void aPlainLiteralIsInNoTaskAndInNoTextAfterAnalysis() {
    Column bytes = lit(Tensor.of(counting()).toBytes());
    Column constant = call_function("tensor_from_bytes", bytes, lit("int32"), lit(LENGTH));
    for (Column literal : List.of(constant, lit(counting()), expr("sequence(1, " + LENGTH + ")"))) {
      Dataset<Row> query = spark.range(2).select(total(literal));
      assertThat(longs(query)).isEqualTo(totals(2));
      assertThat(query.queryExecution().analyzed().toString().length()).isLessThan(1000);
      assertThat(Queries.explain(query).length()).isLessThan(1000);
      assertTasksAreSmall(query);
    }
  }

  @Test
  void anErrorDoesNotSpellTheConstant() {
    Column sum = tensor_add(col("missing"), Tensor.of(counting()));
    assertThat(sum.toString().length()).isLessThan(200);
    assertThatThrownBy(() -> spark.range(1).select(sum))
        .hasMessageContaining("missing")
        .satisfies(error -> assertThat(error.getMessage().length()).isLessThan(2000));
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void parentsAndGuardedCallsDoNotCarryIt(boolean adaptive) {
    spark.conf().set("spark.sql.adaptive.enabled", adaptive);
    for (Object constant : List.of(Tensor.of(counting()), expr(STORED))) {
      Column guarded = when(col("id").gt(0), total(tensor_mul(constant, 1)));
      Dataset<Row> query = spark.range(0, 3, 1, 2).agg(sum(total(constant)).plus(sum(guarded)));
      assertThat(longs(query)).containsExactly(5 * SUM + 6L * LENGTH);
      assertTasksAreSmall(query);
    }
  }

  @Test
  void aColumnThatHoldsAConstantIsNotCopiedIntoRows() {
    for (Object constant : List.of(Tensor.of(counting()), expr(STORED))) {
      Dataset<Row> query =
          spark
              .range(3)
              .withColumn("w", tensor_mul(constant, 1))
              .repartition(1)
              .select(total(col("w")));
      assertThat(longs(query)).containsExactlyInAnyOrderElementsOf(totals(3));
      assertThat(Plans.tensorExecs(query)).hasSize(1);
      assertThat(Plans.metric(Plans.nodes(query, "ShuffleExchangeExec").get(0), "dataSize"))
          .isLessThan(1000);
    }
  }

  @Test
  void anOuterJoinStillMakesAConstantColumnNull() {
    Dataset<Row> right = spark.range(1).withColumn("w", tensor_mul(Tensor.of(counting()), 1));
    Dataset<Row> query =
        spark.range(2).join(right, "id", "left").sort("id").select(total(col("w")));
    assertThat(longs(query)).containsExactly(SUM, null);
  }

  @Test
  void subqueriesMeanWhatColumnsDo() {
    String floats = "tensor(array(id), 'float32')";
    String dtypes =
        """
        SELECT tensor_mul(%1$s, (SELECT double(max(id)) FROM range(3))).dtype,
          tensor_mul(%1$s, (SELECT array(double(min(id))) FROM range(3))).dtype,
          tensor_mul(%1$s, (SELECT array_repeat(double(id), 10000) FROM range(1))).dtype,
          tensor_mul(%1$s, (SELECT t FROM stored WHERE id > 1)),
          tensor_mul(%1$s, (SELECT max(id) FROM range(3) WHERE id > 5)),
          tensor_pad(%1$s, (SELECT max(id) FROM range(3))).shape
        FROM range(1)"""
            .formatted(floats);
    assertThat(Queries.rows(spark.sql(dtypes)))
        .containsExactly("float32 float64 float64 null null (5)");
  }

  @Test
  void aFaultySubqueryFailsOnlyTheRowsThatUseIt() {
    String query =
        "SELECT tensor_add(id, (SELECT array(array(id), array(id, id)) FROM range(1))) FROM range(2) WHERE id > ";
    assertThat(spark.sql(query + 5).collectAsList()).isEmpty();
    assertThatThrownBy(() -> spark.sql(query + 0).collectAsList())
        .hasMessageContaining("tensor_add: nested arrays must be rectangular");
  }

  @Test
  void largeArraysOfPlainNumbersStayWeak() {
    Column floats = expr("tensor(id, 'float32')");
    Dataset<Row> query =
        spark
            .range(1)
            .select(
                tensor_add(floats, new double[10_000]).getField("dtype"),
                tensor_add(floats, lit(new double[10_000])).getField("dtype"),
                tensor_add(floats, Tensor.of(new double[10_000])).getField("dtype"));
    assertThat(Queries.rows(query)).containsExactly("float32 float32 float64");
  }

  @Test
  void equalConstantsMakeEqualPlans() {
    int[] other = counting();
    other[LENGTH - 1] = 0;
    Dataset<Row> query = spark.range(1).select(total(counting()));
    assertThat(query.sameSemantics(spark.range(1).select(total(counting())))).isTrue();
    assertThat(query.sameSemantics(spark.range(1).select(total(other)))).isFalse();
  }

  @Test
  void valuesTakesALargeLiteral() {
    String query =
        "SELECT tensor_item(tensor_sum(t)) FROM VALUES (tensor_from_bytes(X'%s', 'uint8', 70000)) AS v(t)";
    assertThat(Queries.rows(spark.sql(query.formatted("01".repeat(70_000)))))
        .containsExactly("70000.0");
  }

  @Test
  void planningDoesNotCopyTheConstant() {
    Column constant =
        tensor_mul(Tensor.fromBytes(new byte[100 << 20], DType.UINT8, new int[] {100 << 20}), 1);
    spark.range(1).select(total(1)).queryExecution().executedPlan(); // loads the classes
    long before = allocated();
    Dataset<Row> query = spark.range(9).withColumn("s", total(constant)).where("s > 0").sort("s");
    query.queryExecution().executedPlan();
    assertThat(allocated() - before).isLessThan(100 << 20);
  }

  @Test
  void aRowEvaluatedOnItsOwnDoesNotCopyTheConstant() {
    Column element =
        tensor_item(tensor_take(tensor_mul(Tensor.of(counting()), 1), col("id")), "bigint");
    List<Row> ids = LongStream.range(0, 500).mapToObj(RowFactory::create).toList();
    // Spark evaluates a projection of local data on this thread, while it optimises.
    Dataset<Row> local = spark.createDataFrame(ids, new StructType().add("id", "bigint"));
    longs(local.select(element)); // builds the programs
    long before = allocated();
    assertThat(longs(local.select(element)))
        .isEqualTo(LongStream.rangeClosed(1, 500).boxed().toList());
    assertThat(allocated() - before).isLessThan(50 * BYTES);
  }

  @Test
  void aConstantIsUploadedOnceForAllTasksAndBatches() {
    SparkSession gpu = session("internal:opencl-as-gpu");
    gpu.conf().set("spark.tensor.batchBytes", "4k");
    // No other test's constant is equal to these, so they are not on the device yet.
    int[] reversed = IntStream.range(0, LENGTH).map(index -> -index).toArray();
    Column subquery =
        expr("(SELECT transform(values, value -> 1 - value) || array(0) FROM stored)");
    for (Object constant : List.of(Tensor.of(reversed), subquery)) {
      Column element = tensor_item(tensor_take(constant, col("id").mod(2)), "bigint");
      Dataset<Row> query = gpu.range(0, 4000, 1, 4).agg(sum(element));
      assertThat(longs(query)).containsExactly(-2000L);
      assertThat(Plans.metric(query, "batches")).isGreaterThan(4);
      assertThat(Plans.metric(query, "uploadBytes")).isBetween(BYTES, 2 * BYTES - 1);
    }
  }

  @Test
  void aSearchOfAStackedSubqueryIsOneOperator() {
    Dataset<Row> query =
        spark.sql(
            """
            SELECT tensor_item(top.indices, 'int'), tensor_item(top.values, 'int') FROM (
              SELECT tensor_topk(tensor_matmul(tensor_neg(
                (SELECT tensor_stack_agg(array(id, 1L), id) FROM range(5000))), array(id, 1L)), 1) AS top
              FROM range(-1, 2, 2))""");
    assertThat(Queries.rows(query)).containsExactly("4999 4998", "0 -1");
    assertThat(Queries.operators(query)).containsExactly("Tensor", "Range");
    assertThat(Queries.explain(query)).doesNotContain("row by row");
  }

  private static long allocated() {
    return ((ThreadMXBean) ManagementFactory.getThreadMXBean()).getCurrentThreadAllocatedBytes();
  }
}
