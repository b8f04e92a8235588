package io.sparktensor.spark.results;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.Element;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.results.reference.Reference;
import io.sparktensor.spark.testing.TestSpark;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.DoubleStream;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.RowFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.MethodSource;

/** Element-wise functions where C, Java and NumPy differ: at zeros, infinities and dtypes' ends. */
class ElementwiseEdgesTest {
  private static final String OF_ALL = "mod floor_div sign isinf isfinite nan_to_num ceil trunc";

  /** {@code -Dtest.devices=gpu} names others. */
  static String[] devices() {
    return System.getProperty("test.devices", "jvm,opencl").split(",");
  }

  @ParameterizedTest
  @MethodSource("devices")
  void everyPairOfEdgeIntegersAgreesWithTheReference(String device) {
    for (DType dtype : dtypes(device, false, DType.INT32, DType.INT64, DType.UINT64)) {
      long top = 1L << (8 * dtype.bytes() - 1);
      agree(
          device,
          OF_ALL + " left_shift right_shift bitwise_xor bitwise_not bitwise_count",
          LongStream.of(0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 63, 64, top - 1, top)
              .flatMap(x -> LongStream.of(x, -x))
              .mapToObj(x -> Element.ofBits(dtype, x))
              .toList());
    }
  }

  @ParameterizedTest
  @MethodSource("devices")
  void everyPairOfEdgeFloatsAgreesWithTheReference(String device) {
    for (DType dtype : dtypes(device, true, DType.FLOAT32, DType.FLOAT64)) {
      agree(
          device,
          OF_ALL + " atan2 hypot sin cos tan asin acos atan sinh cosh log2 log10 log1p expm1 erf",
          DoubleStream.of(0, 1e-310, 1e-40, 1e-7, 0.1, 0.5, 1, 1.5, 3, 5.9, 89, 710, 1e22, 1e300)
              .flatMap(x -> DoubleStream.of(x, -x, x == 0 ? Double.NaN : x / 0, -x / 0))
              .distinct()
              .mapToObj(x -> Element.nearest(dtype, x))
              .toList());
    }
  }

  /** An OpenCL program is slow to build, so it gets one dtype for each type that kernels use. */
  private static List<DType> dtypes(String device, boolean floats, DType... onOpenCl) {
    return Stream.of(device.equals("jvm") ? DType.values() : onOpenCl)
        .filter(dtype -> dtype != DType.BOOL && dtype.isFloat() == floats)
        .toList();
  }

  private static void agree(String device, String names, List<Element> values) {
    DType dtype = values.get(0).dtype();
    int[] shape = {values.size(), values.size()};
    NaiveTensor a = new NaiveTensor(dtype, shape, at -> values.get(at[0]));
    NaiveTensor b = new NaiveTensor(dtype, shape, at -> values.get(at[1]));
    List<String> calls = new ArrayList<>();
    List<NaiveTensor> expected = new ArrayList<>();
    for (String name : names.split(" ", -1)) {
      String function = "tensor_" + name;
      calls.add(function + (Reference.parameters(function).contains("b") ? "(a, b)" : "(a)"));
      expected.add((NaiveTensor) Reference.call(function, Map.of("t", a, "a", a, "b", b)));
    }
    Query query =
        new Query(
            "array(" + String.join(", ", calls) + ")",
            "a TENSOR, b TENSOR",
            RowFactory.create(a.toRow(), b.toRow()));
    List<Row> results = query.collect(TestSpark.on(device)).get(0).getList(0);
    assertThat(
            IntStream.range(0, calls.size())
                .boxed()
                .flatMap(
                    i ->
                        expected.get(i).mismatch(NaiveTensor.ofRow(results.get(i))).stream()
                            .map(mismatch -> calls.get(i) + " " + mismatch)))
        .as("of %s", values)
        .isEmpty();
  }

  /** The reference's tolerance would let these through. */
  @ParameterizedTest
  @MethodSource("devices")
  void zerosKeepTheirSignAndPowersTheirExponent(String device) {
    String odd =
        String.join(
            ", ",
            Stream.of("sin", "tan", "asin", "atan", "sinh", "log1p", "expm1", "erf")
                .map(name -> "tensor_" + name + "(x)")
                .toList());
    Row row =
        TestSpark.on(device)
            .sql("SELECT tensor(array(double('-0.0'), id), 'float32') AS x, id FROM range(1)")
            .selectExpr(
                "tensor_to_array(tensor_concat(array(" + odd + ", tensor_atan2(x, 1))))",
                "tensor_to_array(tensor_log2(transform(sequence(-1074, 1023), e -> pow(2, e + id))))",
                "tensor_to_array(tensor_log2(transform(sequence(-149, 127), e -> float(pow(2, e + id)))))",
                "tensor_to_array(tensor_log10(transform(sequence(-18, 18), e -> double('1e' || (e + id)))))",
                "tensor_to_array(tensor_log10(transform(sequence(-10, 18), e -> float('1e' || (e + id)))))")
            .head();
    assertThat(row.<Double>getList(0))
        .isEqualTo(IntStream.range(0, 18).mapToObj(i -> i % 2 == 0 ? -0.0 : 0.0).toList());
    int[][] exponents = {{-1074, 1023}, {-149, 127}, {-18, 18}, {-10, 18}};
    for (int i = 0; i < exponents.length; i++) {
      assertThat(row.<Double>getList(i + 1))
          .isEqualTo(
              IntStream.rangeClosed(exponents[i][0], exponents[i][1])
                  .asDoubleStream()
                  .boxed()
                  .toList());
    }
  }

  /** The answers are NumPy 2.5's. */
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          tensor_hypot(tensor(array(3), 'int8'), tensor(array(4), 'uint8')) | float16[1] [5.0]
          tensor_hypot(tensor(array(0), 'int8'), 1000)                      | float16[1] [1000.0]
          tensor_hypot(tensor(array(false)), 2)                             | float64[1] [2.0]
          tensor_left_shift(tensor(array(true)), true)                      | int8[1] [2]
          tensor_floor_div(tensor(array(true)), true)                       | int8[1] [1]
          tensor_bitwise_not(tensor(array(true, false)))                    | bool[2] [false, true]
          tensor_floor_div(array(1D), 0.1D)                                 | float64[1] [9.0]
          tensor_arange(1, 1.3D, 0.1D)      | float64[4] [1.0, 1.1, 1.2000000000000002, 1.3000000000000003]
          tensor_arange(double('-0.0'), 2)                                  | float64[2] [-0.0, 1.0]
          tensor_arange(0, 1, double('inf'))                                | float64[1] [0.0]
          tensor_arange(5, 0)                                               | int64[0] []
          tensor_arange(-9223372036854775808L, 9223372036854775807L, 9000000000000000000L) | int64[3] [-9223372036854775808, -223372036854775808, 8776627963145224192]
          tensor_full(1, true)                                              | bool[1] [true]
          tensor_full(1, 2.7, 'int32')                                      | int32[1] [2]
          tensor_full(array(2, 1), tensor(7, 'uint8'))                      | uint8[2, 1] [[7], [7]]
          """)
  void cornersGiveNumPysAnswers(String call, String expected) {
    assertThat(TestSpark.on("jvm").sql("SELECT tensor_to_string(" + call + ")").head().getString(0))
        .isEqualTo(expected);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          tensor_arange(0, 5, id)                  | tensor_arange: step is 0
          tensor_arange(id, 1e300)                 | tensor_arange: cannot count from 0 to 1.0E300
          tensor_arange(id, double('nan'))         | tensor_arange: cannot count from 0 to NaN
          tensor_arange(array(id), 3)              | tensor_arange: start must be a number, not [0]
          tensor_full(2, id + 300, 'uint8')        | tensor_full: the integer 300 is out of range for uint8
          tensor_full(1, array(id, id))            | tensor_full: value of shape [2] does not broadcast to [1]
          tensor_one_hot(array(id - 1), 3)         | tensor_one_hot: index -1 is out of range for a length of 3
          tensor_one_hot(id + 4294967296, 3)       | tensor_one_hot: index 4294967296 is out of range
          tensor_one_hot(id, 0)                    | tensor_one_hot: index 0 is out of range for a length of 0
          tensor_one_hot(id / 2, 3)                | tensor_one_hot: t must be integers, not float64
          tensor_sign(id = 0)                      | tensor_sign: bool has no sign
          tensor_bitwise_count(id / 2)             | tensor_bitwise_count: t must be integers, not float64
          tensor_randn(array(100000, 100000), id)  | tensor_randn: shape [100000, 100000] is too large
          """)
  void badInputIsNamed(String call, String message) {
    assertThat(new Query(call, "id BIGINT", RowFactory.create(0L)).error(TestSpark.on("jvm")))
        .startsWith(message);
  }
}
