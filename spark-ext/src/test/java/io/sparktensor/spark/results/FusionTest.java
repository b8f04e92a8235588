package io.sparktensor.spark.results;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.Element;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.results.reference.Reference;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.function.IntFunction;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A chain without a reduction is one kernel, and one program serves every shape. */
class FusionTest {
  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void padCropFlipNormaliseTransposeIsOneLaunchABatch(String device) {
    SparkSession spark = TestSpark.on(device);
    spark.conf().set("spark.tensor.batchBytes", "128k");
    List<NaiveTensor> images = images(200, i -> new int[] {32, 32, 3});

    Dataset<Row> query = augment(spark, images, "reflect", 28);

    assertThat(Plans.tensorExecs(query)).hasSize(1);
    assertThat(Plans.metric(query, "batches")).isGreaterThan(4);
    assertThat(Plans.metric(query, "kernelLaunches")).isEqualTo(Plans.metric(query, "batches"));
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void aThousandShapesShareAFewPrograms(String device) {
    List<NaiveTensor> images = images(1000, i -> new int[] {1 + i % 40, 1 + i / 40, 3});

    // No other test pads this chain symmetrically, so its program is not in the cache yet.
    Dataset<Row> query = augment(TestSpark.on(device), images, "symmetric", 7);

    assertThat(Plans.metric(query, "programBuilds")).isBetween(1L, 4L);
    // Each of the two partitions is one batch, which launches each program once.
    assertThat(Plans.metric(query, "batches")).isEqualTo(2);
    assertThat(Plans.metric(query, "kernelLaunches"))
        .isLessThanOrEqualTo(2 * Plans.metric(query, "programBuilds"));
  }

  private static List<NaiveTensor> images(int count, IntFunction<int[]> shape) {
    SplittableRandom random = new SplittableRandom(count);
    return IntStream.range(0, count)
        .mapToObj(
            i ->
                new NaiveTensor(
                    DType.UINT8,
                    shape.apply(i),
                    index -> Element.ofBits(DType.UINT8, random.nextInt(256))))
        .toList();
  }

  /** Runs the chain, checks its results, and returns the query for its metrics. */
  private static Dataset<Row> augment(
      SparkSession spark, List<NaiveTensor> images, String mode, int side) {
    List<Row> rows =
        IntStream.range(0, images.size())
            .mapToObj(id -> RowFactory.create(id, images.get(id).toRow()))
            .toList();
    Dataset<Row> query =
        Query.table(spark, Query.schema("id int, t TENSOR"), rows, 2)
            .selectExpr(
                """
                tensor_transpose(
                  tensor_normalize(
                    tensor_random_flip(
                      tensor_random_crop(
                        tensor_pad(t, array(array(4, 4), array(4, 4)), '%s'), array(%d, %d), id),
                      1, 0.5, id),
                    array(123.675, 116.28, 103.53), array(58.395, 57.12, 57.375)),
                  array(2, 0, 1))
                """
                    .formatted(mode, side, side));
    List<Row> results = Query.collect(query);
    assertThat(results).hasSameSizeAs(images);
    for (int id = 0; id < images.size(); id++) {
      NaiveTensor result = NaiveTensor.ofRow(results.get(id).getStruct(0));
      assertThat(expected(images.get(id), id, mode, side).mismatch(result))
          .as("row %d", id)
          .isEmpty();
    }
    return query;
  }

  private static NaiveTensor expected(NaiveTensor image, int id, String mode, int side) {
    double[] mean = {123.675, 116.28, 103.53};
    double[] std = {58.395, 57.12, 57.375};
    Object t =
        Reference.call(
            "tensor_pad", Map.of("t", image, "widths", new int[][] {{4, 4}, {4, 4}}, "mode", mode));
    t =
        Reference.call(
            "tensor_random_crop", Map.of("t", t, "shape", new int[] {side, side}, "key", id));
    t = Reference.call("tensor_random_flip", Map.of("t", t, "axis", 1, "p", 0.5, "key", id));
    t = Reference.call("tensor_normalize", Map.of("t", t, "mean", mean, "std", std));
    return (NaiveTensor)
        Reference.call("tensor_transpose", Map.of("t", t, "axes", new int[] {2, 0, 1}));
  }
}
