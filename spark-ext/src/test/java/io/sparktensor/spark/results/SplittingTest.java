package io.sparktensor.spark.results;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.Element;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import scala.collection.Seq;
import scala.jdk.javaapi.CollectionConverters;

/** The functions that give SQL arrays, against naive loops. */
class SplittingTest {
  private static final int PAD = 7;
  private static final String COLUMNS = "t TENSOR, shape ARRAY<INT>, step ARRAY<INT>, axis INT";

  @SuppressWarnings("ArrayRecordComponent") // never compared
  private record Case(NaiveTensor t, int[] shape, int[] step, int axis) {
    Row row() {
      return RowFactory.create(t.toRow(), shape, step, axis);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"jvm", "opencl"})
  void batchesMatchTheLoops(String device) {
    // Each dtype, rank and emptiness is a program of its own.
    List<Case> cases =
        device.equals("jvm")
            ? cases(80, 4, 0, DType.UINT8, DType.FLOAT32)
            : cases(12, 1, 1, DType.FLOAT32);
    check(cases, Query.collect(query(TestSpark.on(device), cases, "%s")));
  }

  @Test
  void rowByRowMatchesTheLoops() {
    List<Case> cases = cases(20, 2, 0, DType.INT16);
    Dataset<Row> query = query(TestSpark.on("jvm"), cases, "IF(axis < 9, %s, NULL)");
    check(cases, query.collectAsList());
    assertThat(Plans.tensorExecs(query)).isEmpty();
  }

  private static List<Case> cases(int count, int ranks, int shortest, DType... dtypes) {
    SplittableRandom random = new SplittableRandom(4);
    List<Case> cases = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int rank = ranks == 1 ? 2 : random.nextInt(1, ranks + 1);
      DType dtype = dtypes[i % dtypes.length];
      NaiveTensor t =
          new NaiveTensor(
              dtype,
              random.ints(rank, shortest, 8).toArray(),
              index -> element(dtype, random.nextInt(4) * random.nextInt(30)));
      int[] shape =
          random
              .ints(ranks == 1 ? 2 : random.nextInt(1, rank + 1), 0, 5)
              .map(n -> n == 0 && ranks > 1 ? -1 : Math.max(n, 1))
              .toArray();
      cases.add(
          new Case(
              t, shape, random.ints(shape.length, 1, 6).toArray(), random.nextInt(-rank, rank)));
    }
    return cases;
  }

  private static Element element(DType dtype, int value) {
    return dtype.isFloat() ? Element.nearest(dtype, value) : Element.ofBits(dtype, value);
  }

  private static Dataset<Row> query(SparkSession spark, List<Case> cases, String around) {
    return Query.table(spark, Query.schema(COLUMNS), cases.stream().map(Case::row).toList(), 1)
        .selectExpr(
            Stream.of(
                    "tensor_tiles(t, shape)",
                    "tensor_tiles(t, shape, step)",
                    "tensor_tiles(t, shape, step, " + PAD + ")",
                    "tensor_unstack(t, axis)",
                    "tensor_nonzero(t)")
                .map(around::formatted)
                .toArray(String[]::new));
  }

  private static void check(List<Case> cases, List<Row> results) {
    assertThat(results).hasSameSizeAs(cases);
    for (int i = 0; i < cases.size(); i++) {
      Case each = cases.get(i);
      Row row = results.get(i);
      checkTiles(each, each.shape(), false, row.getList(0));
      checkTiles(each, each.step(), false, row.getList(1));
      checkTiles(each, each.step(), true, row.getList(2));
      checkEntries(each.t(), Math.floorMod(each.axis(), each.t().rank()), row.getList(3));
      List<List<Integer>> nonzero =
          product(
                  IntStream.of(each.t().shape())
                      .mapToObj(n -> IntStream.range(0, n).boxed().toList())
                      .toList())
              .stream()
              .filter(index -> each.t().get(index.stream().mapToInt(k -> k).toArray()).low() != 0)
              .toList();
      assertThat(
              row.<Seq<Integer>>getList(4).stream()
                  .map(index -> CollectionConverters.asJava(index)))
          .containsExactlyElementsOf(nonzero);
    }
  }

  private static void checkTiles(Case each, int[] step, boolean padded, List<Row> tiles) {
    NaiveTensor t = each.t();
    List<List<Integer>> starts = new ArrayList<>();
    for (int axis = 0; axis < step.length; axis++) {
      starts.add(
          each.shape()[axis] == -1
              ? List.of(0)
              : starts(t.size(axis), each.shape()[axis], step[axis]));
    }
    assertThat(tiles.stream().map(tile -> tile.<Integer>getList(0)))
        .containsExactlyElementsOf(product(starts));
    for (Row tile : tiles) {
      int[] origin =
          Arrays.copyOf(tile.<Integer>getList(0).stream().mapToInt(k -> k).toArray(), t.rank());
      int[] shape = t.shape();
      for (int axis = 0; axis < step.length; axis++) {
        int length = each.shape()[axis];
        if (length != -1) {
          shape[axis] = padded ? length : Math.min(length, shape[axis] - origin[axis]);
        }
      }
      NaiveTensor expected =
          new NaiveTensor(
              t.dtype(),
              shape,
              index -> {
                int[] source =
                    IntStream.range(0, t.rank()).map(k -> origin[k] + index[k]).toArray();
                boolean inside = IntStream.range(0, t.rank()).allMatch(k -> source[k] < t.size(k));
                return inside ? t.get(source) : element(t.dtype(), PAD);
              });
      assertThat(expected.mismatch(NaiveTensor.ofRow(tile.getStruct(1)))).isEmpty();
    }
  }

  private static List<Integer> starts(int length, int tile, int step) {
    List<Integer> starts = new ArrayList<>();
    for (int start = 0; start < length; start += step) {
      starts.add(start);
      if (start + tile >= length) {
        break;
      }
    }
    return starts;
  }

  private static List<List<Integer>> product(List<List<Integer>> axes) {
    List<List<Integer>> all = List.of(List.of());
    for (List<Integer> axis : axes) {
      all =
          all.stream()
              .flatMap(
                  head ->
                      axis.stream().map(k -> Stream.concat(head.stream(), Stream.of(k)).toList()))
              .toList();
    }
    return all;
  }

  private static void checkEntries(NaiveTensor t, int axis, List<Row> entries) {
    assertThat(entries).hasSize(t.size(axis));
    int[] shape = IntStream.range(0, t.rank()).filter(k -> k != axis).map(t::size).toArray();
    for (int i = 0; i < entries.size(); i++) {
      int entry = i;
      NaiveTensor expected =
          new NaiveTensor(
              t.dtype(),
              shape,
              index ->
                  t.get(
                      IntStream.range(0, t.rank())
                          .map(k -> k == axis ? entry : index[k < axis ? k : k - 1])
                          .toArray()));
      assertThat(expected.mismatch(NaiveTensor.ofRow(entries.get(i)))).isEmpty();
    }
  }

  @Test
  void aScalarHasNoCoordinatesAndNanIsNotZero() {
    Row row =
        new Query(
                "CAST(array(tensor_nonzero(x), tensor_nonzero(x * 0), tensor_nonzero(array(-0.0D, double('NaN'), x))) AS STRING)",
                "x DOUBLE",
                RowFactory.create(2.0))
            .collect(TestSpark.on("jvm"))
            .get(0);
    assertThat(row.getString(0)).isEqualTo("[[[]], [], [[1], [2]]]");
  }

  /** Copying the array with each of its entries would move 200 GB. */
  @ParameterizedTest
  @ValueSource(
      strings = {
        "SELECT count(*), sum(tensor_item(tensor_sum(tile))), max(origin[0]) FROM (SELECT inline(tensor_tiles(t, 2)) FROM long)",
        "SELECT count(*), sum(tensor_item(tensor_sum(e.tile))), max(e.origin[0]) FROM (SELECT tensor_tiles(t, 2) tiles FROM long) LATERAL VIEW explode(tiles) AS e"
      })
  void explodedTilesAreBatchedAndLinear(String sql) {
    SparkSession spark = TestSpark.on("jvm");
    spark
        .sql("SELECT tensor(sequence(id + 1, 80000)) t FROM range(0, 1, 1, 1)")
        .createOrReplaceTempView("long");
    Dataset<Row> query = spark.sql(sql);
    assertThat(Query.collect(query))
        .containsExactly(RowFactory.create(40000L, 40000.0 * 80001, 79998));
    assertThat(query.queryExecution().executedPlan().toString()).doesNotContain("row by row");
    assertThat(Plans.nodes(query, "GenerateExec"))
        .singleElement()
        .satisfies(
            node -> assertThat(node.schema().catalogString()).doesNotContain("array<struct"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      tensor_tiles(tensor_pad_to(t, array(3000, 3000)), array(1000, 1000), 1) | tensor_tiles: the 4004001 tiles of shape [3000, 3000] take
      tensor_unstack(tensor_pad_to(tensor_slice(t, 0, 0, 1), 2000000000)) | tensor_unstack: the result makes a row of at least
      tensor_windows(tensor_pad_to(t, 100000), 50000) | tensor_windows: shape [50001, 3, 50000] is too large
      tensor_tiles(t, array(2, 0)) | tensor_tiles: shape is [2, 0]; use 1 to
      tensor_tiles(t, array(2, 2), array(1, 1, 1)) | tensor_tiles: step [1, 1, 1] must be one integer
      tensor_tiles(t, 2, pad_value => 0.5) | tensor_tiles: int32 cannot hold the value 0.5
      tensor_windows(t, 3) | tensor_windows: axis 0 of shape [2, 3] is shorter than the window's 3
      tensor_windows(t, 2, 0) | tensor_windows: step is [0]; use 1 or more
      tensor_squeeze(t, 1) | tensor_squeeze: axis 1 of shape [2, 3] has length 3, not 1
      tensor_unsqueeze(t, array(0, -4)) | tensor_unsqueeze: axes [0, -4] name one of the result's 4 axes twice
      """)
  void refusesWithTheCause(String sql, String message) {
    Query query = new Query(sql, "t TENSOR", RowFactory.create(NaiveTensor.range(2, 3).toRow()));
    assertThat(query.error(TestSpark.on("jvm"))).startsWith(message);
  }
}
