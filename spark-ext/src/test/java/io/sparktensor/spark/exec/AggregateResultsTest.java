package io.sparktensor.spark.exec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.results.reference.Element;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.results.reference.Reference;
import io.sparktensor.spark.rule.TensorRule;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.execution.SparkPlan;
import org.apache.spark.sql.types.StructType;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the aggregates to the naive reference's reductions of the stacked rows. */
class AggregateResultsTest {
  private static final String NO_RULE = "no rule";

  /** A reduction, and its arguments beside the tensor. */
  private record Call(String name, Map<String, Object> settings) {
    String sql() {
      StringBuilder text = new StringBuilder("tensor_" + name + "_agg(t");
      settings.forEach((key, value) -> text.append(", " + key + " => " + value));
      return text + ")";
    }

    /** The reference cannot tell 0 / 0 from a rounding error over 0, so that has its own test. */
    boolean leavesNoFreedom(NaiveTensor stack) {
      return stack.size(0) <= (int) settings.getOrDefault("ddof", 0);
    }

    NaiveTensor expected(NaiveTensor stack) {
      Map<String, Object> arguments = new HashMap<>(settings);
      arguments.put("axes", 0);
      arguments.put("t", stack);
      if (name.equals("count")) {
        Object isNan = Reference.call("tensor_isnan", Map.of("t", stack));
        arguments.put("t", Reference.call("tensor_eq", Map.of("a", isNan, "b", false)));
      }
      return (NaiveTensor)
          Reference.call(name.equals("count") ? "tensor_sum" : "tensor_" + name, arguments);
    }
  }

  /** A group's rows, and the dtype that {@code numpy.stack} gives them. */
  private record Group(DType stacked, List<NaiveTensor> rows) {
    NaiveTensor stack() {
      List<NaiveTensor> cast =
          rows.stream()
              .map(
                  row ->
                      (NaiveTensor)
                          Reference.call(
                              "tensor_cast", Map.of("t", row, "dtype", stacked.toString())))
              .toList();
      int[] shape =
          IntStream.concat(IntStream.of(rows.size()), IntStream.of(rows.get(0).shape())).toArray();
      return new NaiveTensor(
          stacked, shape, at -> cast.get(at[0]).get(Arrays.copyOfRange(at, 1, at.length)));
    }
  }

  private final Random random = new Random(4);

  @ParameterizedTest
  @ValueSource(strings = {"jvm", NO_RULE})
  void everyDtypeAndMixOfDtypes(String device) {
    List<Group> groups = new ArrayList<>();
    for (DType dtype : DType.values()) {
      for (int rows : new int[] {1, 2, 30}) {
        groups.add(group(dtype, rows, new int[] {2, 3}, dtype));
      }
    }
    groups.add(group(DType.FLOAT32, 9, new int[0], DType.FLOAT32));
    groups.add(group(DType.INT16, 9, new int[] {2, 0}, DType.INT16));
    for (int rows : new int[] {3, 40}) {
      int[] shape = {5};
      groups.add(group(DType.INT16, rows, shape, DType.INT8, DType.UINT8));
      groups.add(group(DType.FLOAT16, rows, shape, DType.INT8, DType.UINT8, DType.FLOAT16));
      groups.add(group(DType.UINT64, rows, shape, DType.BOOL, DType.UINT32, DType.UINT64));
      groups.add(group(DType.FLOAT64, rows, shape, DType.UINT64, DType.INT8));
      groups.add(group(DType.FLOAT64, rows, shape, DType.INT64, DType.FLOAT32));
      groups.add(group(DType.FLOAT32, rows, shape, DType.BFLOAT16, DType.FLOAT16));
    }
    check(device, groups);
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", Devices.OPENCL_AS_GPU})
  void onOpenCl(String device) {
    DType dtype = device.equals("opencl") ? DType.FLOAT32 : DType.FLOAT64;
    check(
        device,
        List.of(group(dtype, 90, new int[] {2, 3}, dtype), group(dtype, 20, new int[] {4}, dtype)));
  }

  @Test
  void noDegreeOfFreedomGivesWhatNumPyGives() {
    Row result =
        TestSpark.on("jvm")
            .sql(
                """
                SELECT tensor_var_agg(t, 2), tensor_var_agg(t, 2, true)
                FROM (SELECT array(1D, id) AS t FROM range(0, 2, 1, 1))""")
            .first();
    assertThat(Tensor.fromRow(result.getStruct(0)))
        .hasToString(Tensor.of(new double[] {Double.NaN, Double.POSITIVE_INFINITY}).toString());
    assertThat(Tensor.fromRow(result.getStruct(1)))
        .hasToString(Tensor.of(new double[] {Double.NaN, Double.NaN}).toString());
  }

  @Test
  void aRankOfEightNeedsNoNinthAxis() {
    Row result =
        TestSpark.on("jvm")
            .sql(
                "SELECT tensor_sum_agg(tensor_reshape(tensor(id), array(1, 1, 1, 1, 1, 1, 1, 1))) FROM range(10)")
            .first();
    assertThat(Tensor.fromRow(result.getStruct(0)))
        .isEqualTo(Tensor.of(new long[] {45}).reshape(1, 1, 1, 1, 1, 1, 1, 1));
  }

  @ParameterizedTest
  @ValueSource(strings = {"jvm", NO_RULE})
  void largeOffsetsAndLongSumsLoseNothing(String device) {
    SparkSession spark = session(device);
    spark.conf().set("spark.tensor.batchBytes", "5000");
    // Each residue of 7 comes 3,000 times, and no batch holds whole periods.
    Row result =
        spark
            .sql(
                """
                SELECT tensor_var_agg(1e15 + id % 7), tensor_sum_agg(IF(id = 0, 1e16, 0.25D)),
                  tensor_sum_agg(IF(id = 0, 16777216F, 1F))
                FROM range(0, 21000, 1, 3) WHERE id < 21000""")
            .first();
    assertThat(item(result, 0)).isCloseTo(4, within(1e-12));
    assertThat(item(result, 1)).isCloseTo(1e16 + 20999 * 0.25, within(2.0));
    assertThat(item(result, 2)).isEqualTo((double) (float) (16777216.0 + 20999));
  }

  private static double item(Row row, int field) {
    return Tensor.fromRow(row.getStruct(field)).toDoubles()[0];
  }

  /** In floats, element 0 is often NaN, element 1 always, and element 2 is once infinite. */
  private Group group(DType stacked, int rows, int[] shape, DType... dtypes) {
    List<NaiveTensor> tensors = new ArrayList<>();
    for (int row = 0; row < rows; row++) {
      DType dtype = dtypes[row % dtypes.length];
      boolean infinite = row == 1;
      int[] position = {0};
      tensors.add(new NaiveTensor(dtype, shape, index -> element(dtype, position[0]++, infinite)));
    }
    return new Group(stacked, tensors);
  }

  private Element element(DType dtype, int position, boolean infinite) {
    if (!dtype.isFloat()) {
      return Element.ofBits(dtype, dtype == DType.BOOL ? random.nextInt(2) : random.nextLong());
    }
    if (position == 1 || (position == 0 && random.nextInt(3) == 0)) {
      return Element.nearest(dtype, Double.NaN);
    }
    return Element.nearest(
        dtype, position == 2 && infinite ? Double.POSITIVE_INFINITY : random.nextGaussian() * 4);
  }

  private static SparkSession session(String device) {
    SparkSession spark = TestSpark.on(device.equals(NO_RULE) ? "jvm" : device);
    if (device.equals(NO_RULE)) {
      spark.conf().set("spark.sql.optimizer.excludedRules", TensorRule.class.getName());
    }
    return spark;
  }

  private static List<Call> calls() {
    List<Call> calls = new ArrayList<>(List.of(new Call("count", Map.of())));
    for (String name : List.of("sum", "mean", "min", "max", "var")) {
      calls.add(new Call(name, Map.of()));
      calls.add(new Call(name, Map.of("skip_nan", true)));
    }
    calls.add(new Call("std", Map.of("ddof", 1)));
    calls.add(new Call("std", Map.of("ddof", 2, "skip_nan", true)));
    return calls;
  }

  private void check(String device, List<Group> groups) {
    List<Row> rows = new ArrayList<>();
    for (int key = 0; key < groups.size(); key++) {
      for (NaiveTensor row : groups.get(key).rows()) {
        rows.add(RowFactory.create(key, rows.size(), row.toRow()));
      }
      rows.add(RowFactory.create(key, rows.size(), null));
    }
    rows.add(RowFactory.create(groups.size(), 0, null));
    // One partition gets runs of equal keys, and the other a shuffle.
    Collections.shuffle(rows.subList(rows.size() / 2, rows.size()), random);
    SparkSession spark = session(device);
    spark.conf().set("spark.tensor.batchBytes", "2k");
    StructType schema =
        new StructType().add("key", "int").add("id", "int").add("t", NaiveTensor.SQL_TYPE);
    spark.createDataFrame(rows, schema).createOrReplaceTempView("input");
    List<Call> calls = calls();
    Dataset<Row> query =
        spark.sql(
            calls.stream().map(Call::sql).collect(Collectors.joining(", ", "SELECT ", ""))
                + (device.equals(NO_RULE) ? ", tensor_stack_agg(t, id)" : "")
                + ", key FROM input GROUP BY key");
    List<Row> results = query.collectAsList();

    assertThat(results).hasSize(groups.size() + 1);
    List<String> mismatches = new ArrayList<>();
    for (Row result : results) {
      int key = result.getAs("key");
      if (key == groups.size()) {
        assertThat(IntStream.range(0, result.size() - 1)).allMatch(result::isNullAt);
        continue;
      }
      NaiveTensor stack = groups.get(key).stack();
      for (int field = 0; field < result.size() - 1; field++) {
        if (field < calls.size() && calls.get(field).leavesNoFreedom(stack)) {
          continue;
        }
        NaiveTensor expected = field < calls.size() ? calls.get(field).expected(stack) : stack;
        String subject = "%s of group %s: ".formatted(result.schema().fieldNames()[field], key);
        expected
            .mismatch(NaiveTensor.ofRow(result.getStruct(field)))
            .ifPresent(how -> mismatches.add(subject + how));
      }
    }
    assertThat(mismatches).isEmpty();
    List<SparkPlan> operators = Plans.nodes(query, "TensorPartialsExec");
    assertThat(operators).hasSize(device.equals(NO_RULE) ? 0 : 1);
    for (SparkPlan operator : operators) {
      assertThat(Plans.metric(operator, "kernelLaunches")).isPositive();
      assertThat(Plans.metric(operator, "jvmBatches") > 0).isEqualTo(device.equals("jvm"));
    }
  }
}
