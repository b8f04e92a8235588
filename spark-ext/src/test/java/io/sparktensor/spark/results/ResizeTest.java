package io.sparktensor.spark.results;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.Tensor;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.testing.Plans;
import io.sparktensor.spark.testing.TestSpark;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ResizeTest {
  /** The crops' boxes are those of docs/random.md. */
  @ParameterizedTest
  @ValueSource(strings = {"jvm", "opencl", Devices.OPENCL_AS_GPU})
  void givesWhatPyTorchGives(String device) throws Exception {
    List<CorpusCase> cases =
        CorpusCase.read(CorpusCase.RESIZE).stream()
            .filter(each -> device.equals("jvm") || isShareOf(device, each))
            .toList();

    // These cases share their programs as they are.
    CorpusTest.check(cases, TestSpark.on(device), false);
  }

  /**
   * OpenCL builds are slow, so its two devices share the ragged batches of images: each gets every
   * method, in one of the two dtypes.
   */
  private static boolean isShareOf(String device, CorpusCase each) {
    NaiveTensor image = each.inputs().get("a");
    boolean antialias = !each.sql().contains("False");
    boolean forGpu = antialias == (image.dtype() == DType.UINT8);
    return each.inputs().containsKey("b")
        && image.rank() == 3
        && forGpu == device.equals(Devices.OPENCL_AS_GPU);
  }

  @ParameterizedTest
  @ValueSource(strings = {"jvm", Devices.OPENCL_AS_GPU})
  void aRaggedBatchIsOneLaunchAPass(String device) {
    List<Row> rows = new ArrayList<>();
    for (int id = 0; id < 200; id++) {
      // Smaller than the result, as large, and up to nine times as large.
      int[] shape = {1 + id % 25 * 3, 1 + id / 25 * 7, 3};
      byte[] pixels = new byte[shape[0] * shape[1] * shape[2]];
      rows.add(RowFactory.create(id, Tensor.fromBytes(pixels, DType.UINT8, shape).toRow()));
    }
    for (String sql :
        List.of("tensor_resize(t, array(7, 8))", "tensor_random_resized_crop(t, 8, id)")) {
      Dataset<Row> query =
          new Query(sql, Query.schema("id int, t TENSOR"), rows).on(TestSpark.on(device));

      assertThat(Query.collect(query)).hasSize(200);
      assertThat(Plans.metric(query, "batches")).isEqualTo(1);
      // For each axis: the pass, and three small kernels that make its weights.
      assertThat(Plans.metric(query, "kernelLaunches")).as(sql).isEqualTo(8);
    }
  }

  @Test
  void whatIsNotFiniteStaysWithinItsWindow() {
    float[] line = {1, 1, 1, 1, 1, 1, Float.NaN, 1, 1, 1, 1, 1, 1, Float.POSITIVE_INFINITY};
    List<Tensor> results =
        evaluate(
            Tensor.of(line),
            "tensor_resize(t, 6, axes => 0)",
            "tensor_resize(t, 14, 'bicubic', 0)",
            "tensor_resize(t, 14, 'bicubic', 0, false)");

    // The windows are the elements 0 to 3, 1 to 5, 4 to 7, 6 to 9, 8 to 12 and 11 to 13.
    float[] shrunk = results.get(0).toFloats();
    assertThat(new float[] {shrunk[0], shrunk[1], shrunk[4]})
        .containsExactly(new float[] {1, 1, 1}, within(1e-6f));
    assertThat(new float[] {shrunk[2], shrunk[3], shrunk[5]})
        .containsExactly(Float.NaN, Float.NaN, Float.POSITIVE_INFINITY);
    assertThat(results.get(1).toFloats()).containsExactly(line);
    assertThat(results.get(2).toFloats()).containsExactly(line);
  }

  @Test
  void veryLongAxesStayAccurate() {
    byte[] line = new byte[10_000_000];
    Arrays.fill(line, (byte) 200);
    line[line.length - 2] = 7;
    List<Tensor> results =
        evaluate(
            Tensor.fromBytes(line, DType.UINT8, new int[] {line.length}),
            "tensor_resize(t, 1, axes => 0)",
            "tensor_slice(tensor_resize(t, 10000000, 'nearest', 0), array(-3), array(10000000))");

    assertThat(results.get(0).toInts()).containsExactly(200);
    assertThat(results.get(1).toInts()).containsExactly(200, 7, 200);
  }

  /** Nothing clamps a bilinear sum, so weights that were rounded up must not carry it past 255. */
  @Test
  void whiteStaysWhite() {
    Random random = new Random(14);
    List<Row> rows = new ArrayList<>();
    for (int id = 0; id < 600; id++) {
      int outputs = 1 + random.nextInt(9);
      // Up to the 4,096 taps of the widest fixed-point window.
      byte[] white = new byte[1 + random.nextInt(outputs << random.nextInt(12))];
      Arrays.fill(white, (byte) 255);
      Tensor line = Tensor.fromBytes(white, DType.UINT8, new int[] {white.length});
      rows.add(RowFactory.create(id, line.toRow(), outputs));
    }
    for (boolean antialias : List.of(true, false)) {
      String sql = "tensor_min(tensor_resize(t, n, 'bilinear', 0, %s))".formatted(antialias);
      Dataset<Row> query =
          new Query(sql, Query.schema("id int, t TENSOR, n int"), rows).on(TestSpark.on("jvm"));

      assertThat(Query.collect(query))
          .hasSize(600)
          .allSatisfy(
              least ->
                  assertThat(Tensor.fromRow(least.getStruct(0)).toInts()).containsExactly(255));
    }
  }

  @Test
  void anEmptyAxisThatIsNotResizedStaysEmpty() {
    Tensor empty = Tensor.of(new float[0]).reshape(4, 6, 0);

    assertThat(evaluate(empty, "tensor_resize(t, 2)", "tensor_resize(t, 2, 'nearest')"))
        .containsOnly(empty.reshape(2, 3, 0));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          tensor_resize(t, 0) | size is [0]; give one length
          tensor_resize(t, array(4, -1)) | size is [4, -1]
          tensor_resize(t, array(2, 2, 2)) | size [2, 2, 2] has 3 entries, but axes [0, 1] has 2
          tensor_resize(t, 2, 'lanczos') | unknown method 'lanczos'
          tensor_resize(t, 2, axes => array(1, 2)) | axis 2 is out of range for shape [2, 3]
          tensor_resize(t, 2, axes => CAST(array() AS array<int>)) | axes is empty
          tensor_resize(t, 2000000000) | is too large
          tensor_resize(t, array(40000, 40000)) | 3200000000 products, past the limit
          tensor_resize(tensor_cast(t, 'bool'), 2) | bilinear cannot interpolate bool
          tensor_resize(tensor_slice(t, array(0), array(0)), 2) | axis 0 of shape [0, 3] is empty
          tensor_random_resized_crop(tensor_slice(t, array(0), array(0)), 2, 1) | is empty
          tensor_random_resized_crop(t, array(2, 2, 2), 1) | or a height and a width
          tensor_random_resized_crop(t, 2, 1, axes => 0) | 2 entries, but axes [0] has 1
          tensor_random_resized_crop(t, 2, 1, scale => array(1, 0.5)) | scale is [1.0, 0.5]
          tensor_random_resized_crop(t, 2, 1, scale => 0.5) | scale is [0.5]; give two
          tensor_random_resized_crop(t, 2, 1, ratio => array(0, 1)) | ratio is [0.0, 1.0]
          """)
  void badArgumentsAreRefused(String sql, String cause) {
    Row row = RowFactory.create(NaiveTensor.range(2, 3).toRow());

    assertThat(new Query(sql, "t TENSOR", row).error(TestSpark.on("jvm")))
        .startsWith(sql.substring(0, sql.indexOf('(')) + ": ")
        .contains(cause);
  }

  private static List<Tensor> evaluate(Tensor t, String... expressions) {
    List<Row> rows = List.of(RowFactory.create(t.toRow()));
    Dataset<Row> table = Query.table(TestSpark.on("jvm"), Query.schema("t TENSOR"), rows, 1);
    Row row = Query.collect(table.selectExpr(expressions)).get(0);
    return IntStream.range(0, row.size()).mapToObj(i -> Tensor.fromRow(row.getStruct(i))).toList();
  }
}
