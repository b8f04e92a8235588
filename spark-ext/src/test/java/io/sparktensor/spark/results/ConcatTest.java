package io.sparktensor.spark.results;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.results.reference.Reference;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A written array is joined by a kernel, and any other on the host: both must answer alike. */
class ConcatTest {
  private static final String COLUMNS = "a TENSOR, b TENSOR, c TENSOR, all ARRAY<TENSOR>, axis INT";

  private static Row row(int axis, NaiveTensor... tensors) {
    Row[] rows = Stream.of(tensors).map(t -> t == null ? null : t.toRow()).toArray(Row[]::new);
    return RowFactory.create(rows[0], rows[1], rows[2], rows, axis);
  }

  @ParameterizedTest
  @CsvSource({"jvm, 60", "opencl, 2"})
  void bothWaysMatchTheReference(String device, int count) {
    SplittableRandom random = new SplittableRandom(11);
    Dice dice = new Dice(0, random, random, random);
    List<Row> rows = new ArrayList<>();
    List<NaiveTensor> expected = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      int[] shape = dice.shape(1 + i % 3);
      int axis = dice.axis(shape.length);
      // NumPy joins the first three as float16, though int8 and uint8 alone give int16.
      List<DType> dtypes =
          i == 0
              ? List.of(DType.INT8, DType.UINT8, DType.FLOAT16)
              : List.of(dice.dtype(), dice.dtype(), dice.dtype());
      List<NaiveTensor> tensors = new ArrayList<>();
      for (DType dtype : dtypes) {
        shape[Math.floorMod(axis, shape.length)] = dice.size(0, 4);
        tensors.add(dice.tensor(dtype, shape));
      }
      rows.add(row(axis, tensors.toArray(NaiveTensor[]::new)));
      expected.add(
          (NaiveTensor) Reference.call("tensor_concat", Map.of("tensors", tensors, "axis", axis)));
    }
    rows.add(row(0, NaiveTensor.range(2), null, NaiveTensor.range(2, 2)));
    List<Row> results =
        Query.collect(
            Query.table(TestSpark.on(device), Query.schema(COLUMNS), rows, 1)
                .selectExpr("tensor_concat(array(a, b, c), axis)", "tensor_concat(all, axis)"));
    for (int way = 0; way < 2; way++) {
      for (int i = 0; i < count; i++) {
        assertThat(expected.get(i).mismatch(NaiveTensor.ofRow(results.get(i).getStruct(way))))
            .as("row %s, way %s", i, way)
            .isEmpty();
      }
      assertThat(results.get(count).isNullAt(way)).isTrue();
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"array(a, b, c)", "all"})
  void bothWaysRefuseAlike(String tensors) {
    Row row = row(0, NaiveTensor.range(2, 3), NaiveTensor.range(1, 3), NaiveTensor.range(0, 2));
    assertThat(new Query("tensor_concat(" + tensors + ")", COLUMNS, row).error(TestSpark.on("jvm")))
        .isEqualTo(
            "tensor_concat: tensor 0 has shape [2, 3] and tensor 2 has shape [0, 2]; they may differ only in the length of axis 0");
  }

  @ParameterizedTest
  @ValueSource(strings = {"array(a, b, c)", "all"})
  void bothWaysStackAlike(String tensors) {
    SplittableRandom random = new SplittableRandom(12);
    Dice dice = new Dice(0, random, random, random);
    String sql = "tensor_stack(" + tensors + ", axis)";
    List<Row> rows = new ArrayList<>();
    List<NaiveTensor> expected = new ArrayList<>();
    for (int i = 0; i < 16; i++) {
      int[] shape = dice.shape(i % 4);
      int axis = dice.axis(shape.length + 1);
      List<NaiveTensor> layers =
          Stream.generate(() -> dice.tensor(dice.dtype(), shape)).limit(3).toList();
      rows.add(row(axis, layers.toArray(NaiveTensor[]::new)));
      expected.add(
          (NaiveTensor) Reference.call("tensor_stack", Map.of("tensors", layers, "axis", axis)));
    }
    List<Row> results =
        Query.table(TestSpark.on("jvm"), Query.schema(COLUMNS), rows, 1)
            .selectExpr(sql)
            .collectAsList();
    for (int i = 0; i < rows.size(); i++) {
      assertThat(expected.get(i).mismatch(NaiveTensor.ofRow(results.get(i).getStruct(0))))
          .as("row %s", i)
          .isEmpty();
    }
    Row ragged = row(0, NaiveTensor.range(2, 3), NaiveTensor.range(2, 3), NaiveTensor.range(1, 3));
    assertThat(new Query(sql, COLUMNS, ragged).error(TestSpark.on("jvm")))
        .startsWith("tensor_stack: tensor 0 has shape [2, 3] and tensor 2 has shape [1, 3]");
  }

  @Test
  void anEmptyArrayIsRefused() {
    assertThat(
            Query.error(
                () -> TestSpark.on("jvm").sql("SELECT tensor_concat(array())").collectAsList()))
        .startsWith("tensor_concat: tensors is empty");
  }

  @ParameterizedTest
  @ValueSource(strings = {"jvm", "opencl"})
  void theLongestWrittenArrayFuses(String device) {
    String tensors =
        IntStream.range(0, 32)
            .mapToObj(i -> "tensor_add(t, " + 2 * i + ")")
            .collect(Collectors.joining(", "));
    Dataset<Row> query =
        new Query(
                "tensor_to_array(tensor_concat(array(" + tensors + ")), 'int')",
                "t TENSOR",
                RowFactory.create(NaiveTensor.range(2).toRow()))
            .on(TestSpark.on(device));
    assertThat(Query.collect(query).get(0).<Integer>getList(0))
        .isEqualTo(IntStream.range(0, 64).boxed().toList());
    assertThat(Plans.tensorExecs(query)).hasSize(1);
    assertThat(query.columns()[0])
        .startsWith("tensor_to_array(tensor_concat(array(tensor_add(t, 0), tensor_add(t, 2), ");
  }

  @Test
  void joinsAGroupsRows() {
    Dataset<Row> query =
        TestSpark.on("jvm")
            .sql(
                """
        SELECT tensor_concat(collect_list(tensor(array(id, 1)))).shape[0],
               tensor_item(tensor_sum(tensor_concat(collect_list(array(id, 1)))))
        FROM range(0, 20000, 1, 1)""");
    assertThat(Query.collect(query)).containsExactly(RowFactory.create(40000, 20000 * 20001 / 2.0));
  }
}
