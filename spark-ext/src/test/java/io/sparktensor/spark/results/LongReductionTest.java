package io.sparktensor.spark.results;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.Element;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.results.reference.Reference;
import io.sparktensor.spark.testing.TestSpark;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reductions are walked differently as their length grows; every walk gives the right answer. */
@Tag("slow")
class LongReductionTest {
  /** Pairs of a reduced length and a number of results. */
  private static final int[][] SIZES = {{1, 70}, {33, 300}, {600, 67}, {3_000, 5}, {70_000, 2}};

  private static final List<String> FLOAT_REDUCTIONS =
      List.of("sum", "mean", "prod", "min", "l2_norm", "logsumexp", "std", "argmax");
  private static final List<String> INTEGER_REDUCTIONS =
      List.of("sum", "max", "any", "all", "l1_norm", "var", "argmin");

  @ParameterizedTest
  @ValueSource(strings = {"opencl", Devices.OPENCL_AS_GPU, "jvm"})
  void everyLengthAgreesWithTheReferenceOnInnerAndOuterAxes(String device) throws Exception {
    SparkSession spark = TestSpark.on(device);
    Checks checks = new Checks();
    for (int[] sizes : SIZES) {
      for (int axis = 0; axis < 2; axis++) {
        add(checks, spark, DType.FLOAT32, FLOAT_REDUCTIONS, false, sizes, axis);
        add(checks, spark, DType.INT16, INTEGER_REDUCTIONS, false, sizes, axis);
        add(checks, spark, DType.FLOAT16, List.of("mean", "max", "var"), true, sizes, axis);
      }
    }
    checks.run();
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", Devices.OPENCL_AS_GPU, "jvm"})
  void theFloat32MeanOfTwoToThe25OnesIsOne(String device) {
    int count = 1 << 25;
    // A running float32 sum stops growing at 2^24, and would give 0.5.
    Query query =
        new Query(
            "tensor_mean(tensor_from_bytes(CAST(repeat(CAST(unhex('0000803f') AS string), n)"
                + " AS binary), 'float32', array(n)))",
            "n int",
            RowFactory.create(count));
    NaiveTensor mean = NaiveTensor.ofRow(query.collect(TestSpark.on(device)).get(0).getStruct(0));
    assertThat(mean.dtype()).isEqualTo(DType.FLOAT32);
    assertThat(mean.get().low()).isEqualTo(1);
  }

  private static void add(
      Checks checks,
      SparkSession spark,
      DType dtype,
      List<String> reductions,
      boolean skipNaN,
      int[] sizes,
      int axis) {
    checks.add(
        "%s, length %d on axis %d".formatted(dtype, sizes[0], axis),
        () -> {
          SplittableRandom random = new SplittableRandom(sizes[0] + axis);
          // A shorter row shares the launch, so that no walk can count on equal lengths.
          List<NaiveTensor> inputs =
              List.of(
                  input(random, dtype, skipNaN, sizes[0], sizes[1], axis),
                  input(random, dtype, skipNaN, sizes[0] / 2 + 1, 3, axis));
          check(spark, inputs, reductions, skipNaN, axis);
        });
  }

  private static void check(
      SparkSession spark,
      List<NaiveTensor> inputs,
      List<String> reductions,
      boolean skipNaN,
      int axis) {
    String arguments = "(t, " + axis + (skipNaN ? ", skip_nan => true)" : ")");
    List<Row> rows = inputs.stream().map(t -> RowFactory.create(t.toRow())).toList();
    List<Row> results =
        Query.collect(
            Query.table(spark, Query.schema("t TENSOR"), rows, 1)
                .selectExpr(
                    reductions.stream()
                        .map(name -> "tensor_" + name + arguments)
                        .toArray(String[]::new)));
    List<String> mismatches = new ArrayList<>();
    for (int row = 0; row < inputs.size(); row++) {
      for (int column = 0; column < reductions.size(); column++) {
        String function = "tensor_" + reductions.get(column);
        Map<String, Object> named =
            Map.of(
                "t",
                inputs.get(row),
                Reference.parameters(function).get(1),
                axis,
                "skip_nan",
                skipNaN);
        ((NaiveTensor) Reference.call(function, named))
            .mismatch(NaiveTensor.ofRow(results.get(row).getStruct(column)))
            .ifPresent(mismatch -> mismatches.add(function + ": " + mismatch));
      }
    }
    assertThat(mismatches).isEmpty();
  }

  /**
   * Float32s lie near 1, so that their product stays in range and a lost element shows in a sum.
   * About one integer in each reduction is zero, so that {@code all} has both answers.
   */
  private static NaiveTensor input(
      SplittableRandom random, DType dtype, boolean withNaN, int length, int results, int axis) {
    return new NaiveTensor(
        dtype,
        axis == 0 ? new int[] {length, results} : new int[] {results, length},
        index -> {
          if (!dtype.isFloat()) {
            boolean zero = index[1 - axis] == 2 || random.nextInt(length + 1) == 0;
            return Element.ofBits(dtype, zero ? 0 : random.nextInt(-300, 300) | 1);
          }
          if (withNaN) {
            return Element.nearest(
                dtype, random.nextInt(9) == 0 ? Double.NaN : random.nextGaussian());
          }
          return Element.nearest(dtype, 1 + random.nextGaussian() * Math.min(0.2, 50.0 / length));
        });
  }
}
