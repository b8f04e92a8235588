package io.sparktensor.spark.results;

import static org.apache.spark.sql.functions.col;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.testing.TestSpark;
import java.io.IOException;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntPredicate;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import org.apache.spark.TaskContext;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A draw depends on the function, the key, the seed and the axis, and on nothing else. */
class DrawTest {
  private static final int IDS = 10_000;
  private static final int SIDE = 6;
  private static final AtomicInteger FAILED_ATTEMPTS = new AtomicInteger();

  /** The first element of a draw from the grid 0, 1, 2... shows where it cropped or flipped. */
  private static final String CROP = "tensor_random_crop(t, array(2, 2), id)";

  private static final String FLIP = "tensor_random_flip(t, 0, 0.5, id)";
  private static final String BOTH =
      "tensor_random_flip(" + CROP + ", 1, 0.5, concat('a/', id), 3)";

  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void theSameRowsFlipInOneAndInSevenPartitions(String device) {
    SparkSession spark = TestSpark.on(device);
    int[] flips = firsts(grids(spark, 1), FLIP);

    assertThat(firsts(grids(spark, 7), FLIP)).isEqualTo(flips);
    assertThat(flips).containsOnly(0, SIDE * (SIDE - 1));
    assertShare(id -> flips[id] != 0, 0.5);

    int[] reseeded = firsts(grids(spark, 1), "tensor_random_flip(t, 0, 0.5, id, seed => 1)");
    assertShare(id -> reseeded[id] != 0, 0.5);
    assertShare(id -> reseeded[id] != flips[id], 0.5);
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void partitionsOrderAndBatchSizeChangeNoDraw(String device) {
    SparkSession spark = TestSpark.on(device);
    int[] expected = firsts(grids(spark, 1), BOTH);

    Dataset<Row> shuffled =
        grids(spark, 3).repartition(5, col("id")).sortWithinPartitions(col("id").desc());
    assertThat(firsts(shuffled.localCheckpoint(), BOTH)).isEqualTo(expected);
    spark.conf().set("spark.tensor.batchBytes", "16k");
    assertThat(firsts(grids(spark, 2), BOTH)).isEqualTo(expected);
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void aRetriedTaskDrawsTheSame(String device) {
    SparkSession spark = TestSpark.on(device);
    spark.conf().set("spark.tensor.batchBytes", "64k");
    Dataset<Row> grids = grids(spark, 2);
    JavaRDD<Row> flaky =
        grids
            .javaRDD()
            .map(
                row -> {
                  if (row.getLong(0) % (IDS / 2) == IDS / 2 - 10
                      && TaskContext.get().attemptNumber() == 0) {
                    FAILED_ATTEMPTS.incrementAndGet();
                    throw new IOException("the first attempt fails near its end");
                  }
                  return row;
                });
    FAILED_ATTEMPTS.set(0);

    assertThat(firsts(spark.createDataFrame(flaky, grids.schema()), BOTH))
        .isEqualTo(firsts(grids, BOTH));
    assertThat(FAILED_ATTEMPTS).hasValue(2);
  }

  /** The values are those of the Python in docs/random.md. */
  @Test
  void uniformDrawsFollowTheDocumentedHash() {
    Row draws =
        TestSpark.on("jvm")
            .range(7, 8)
            .selectExpr(
                "tensor_random_uniform(id)",
                "tensor_random_uniform(int(-id), seed => 3)",
                "tensor_random_uniform('cat.jpg')",
                "tensor_random_uniform(binary('cat.jpg'))",
                "tensor_random_uniform(id, NULL)")
            .first();
    assertThat(draws)
        .isEqualTo(
            RowFactory.create(
                0.9234750007849074,
                0.8399705266341557,
                0.13952446921841521,
                0.13952446921841521,
                null));
  }

  @Test
  void devicesDrawTheSame() {
    assertThat(firsts(grids(TestSpark.on("opencl"), 2), BOTH))
        .isEqualTo(firsts(grids(TestSpark.on("jvm"), 2), BOTH));
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void intAndBigintKeysAgree(String device) {
    Dataset<Row> grids = grids(TestSpark.on(device), 2);
    String draw = "tensor_random_flip(tensor_random_crop(t, array(2, 2), KEY), 1, 0.5, KEY)";

    assertThat(firsts(grids, draw.replace("KEY", "CAST(id - 5000 AS int)")))
        .isEqualTo(firsts(grids, draw.replace("KEY", "id - 5000L")));
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void anImageAndItsMaskGetTheSameCropAndFlip(String device) {
    Dataset<Row> masks = grids(TestSpark.on(device), 2);
    String image = "tensor_cast(tensor_as_strided(t, array(6, 6, 3), array(6, 1, 0)), 'uint8')";

    assertThat(firsts(masks, BOTH.replace("(t,", "(" + image + ",")))
        .isEqualTo(firsts(masks, BOTH));
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void flipsOnTwoAxesAreIndependent(String device) {
    int[] corners =
        firsts(grids(TestSpark.on(device), 2), "tensor_random_flip(" + FLIP + ", 1, 0.5, id)");

    for (int corner : new int[] {0, SIDE - 1, SIDE * (SIDE - 1), SIDE * SIDE - 1}) {
      assertShare(id -> corners[id] == corner, 0.25);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"opencl", "jvm"})
  void cropsAreUniformAndIndependentOfFlips(String device) {
    Dataset<Row> grids = grids(TestSpark.on(device), 2);
    int[] origins = firsts(grids, CROP);
    int[] flips = firsts(grids, "tensor_random_flip(t, 0, 0.2, id)");

    int choices = SIDE - 1;
    for (int choice = 0; choice < choices * choices; choice++) {
      int origin = choice / choices * SIDE + choice % choices;
      assertShare(id -> origins[id] == origin, 1.0 / (choices * choices));
      assertShare(id -> origins[id] == origin && flips[id] != 0, 0.2 / (choices * choices));
    }
  }

  /** Within four standard deviations of what fair draws would give. */
  private static void assertShare(IntPredicate happened, double chance) {
    double spread = 4 * Math.sqrt(IDS * chance * (1 - chance));
    assertThat((double) IntStream.range(0, IDS).filter(happened).count())
        .isBetween(IDS * chance - spread, IDS * chance + spread);
  }

  /** Every id with the same square grid {@code t}. */
  private static Dataset<Row> grids(SparkSession spark, int partitions) {
    Row grid = NaiveTensor.range(SIDE, SIDE).toRow();
    List<Row> rows = LongStream.range(0, IDS).mapToObj(id -> RowFactory.create(id, grid)).toList();
    return Query.table(spark, Query.schema("id bigint, t TENSOR"), rows, partitions);
  }

  /** The first element of each id's result. */
  private static int[] firsts(Dataset<Row> grids, String draw) {
    List<Row> rows = Query.collect(grids.selectExpr("id", draw));
    assertThat(rows).hasSize(IDS);
    int[] firsts = new int[IDS];
    for (Row row : rows) {
      firsts[(int) row.getLong(0)] =
          (int) NaiveTensor.ofRow(row.getStruct(1)).elements().get(0).bits();
    }
    return firsts;
  }
}
