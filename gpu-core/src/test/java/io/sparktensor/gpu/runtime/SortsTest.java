package io.sparktensor.gpu.runtime;

import static io.sparktensor.gpu.testing.Runs.T;
import static io.sparktensor.kernels.DType.FLOAT16;
import static io.sparktensor.kernels.DType.FLOAT32;
import static io.sparktensor.kernels.DType.FLOAT64;
import static io.sparktensor.kernels.DType.INT16;
import static io.sparktensor.kernels.DType.INT32;
import static io.sparktensor.kernels.DType.INT64;
import static io.sparktensor.kernels.DType.UINT8;
import static io.sparktensor.kernels.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.within;

import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.ir.Shape;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.MethodSource;

/**
 * Sorts, medians, searches and weighted counts against plain loops, on both sides of each
 * threshold.
 */
class SortsTest {
  private static final int ACROSS = 2;
  private static final double NAN = Double.NaN;
  private static final double INF = Double.POSITIVE_INFINITY;

  private final Random random = new Random(5);

  /** An OpenCL CPU is slow to build for, and has the schedules of the JVM. */
  static List<String> devices() {
    return TestDevices.all().stream().filter(device -> !device.equals("opencl")).toList();
  }

  static Stream<Arguments> devicesAndDtypes() {
    return devices().stream()
        .flatMap(
            device ->
                (device.equals("jvm")
                        ? Stream.of(UINT8, INT16, INT32, INT64, FLOAT16, FLOAT32, FLOAT64)
                        : Stream.of(FLOAT64))
                    .map(dtype -> Arguments.of(device, dtype)));
  }

  /** Any bits at all, with ties among them. An int64 keeps few enough to be a double. */
  private Cell lanes(DType dtype, int length) {
    long[] pool =
        random.longs(length / 2 + 1).map(bits -> dtype == INT64 ? bits >> 12 : bits).toArray();
    return Cell.ofBits(dtype, Shape.of(length, ACROSS), i -> pool[random.nextInt(pool.length)]);
  }

  /** Returns the places in {@code cell} of one lane's elements, in order. */
  private static int[] inOrder(Cell cell, int lane) {
    return IntStream.range(0, cell.type().shape().length(0))
        .mapToObj(i -> i * ACROSS + lane)
        .sorted(Comparator.comparing(at -> cell.get(at) + 0.0))
        .mapToInt(at -> at)
        .toArray();
  }

  private static List<Cell> run(String device, Expr expr, List<Cell> cells) {
    return Runs.run(TestDevices.context(device), Options.DEFAULT, List.of(expr), cells).get(0);
  }

  @ParameterizedTest
  @MethodSource("devicesAndDtypes")
  void sortsAreStable(String device, DType dtype) {
    List<Cell> cells =
        IntStream.of(1, 15, 64, 128, 129, 2048, 4099)
            .mapToObj(length -> lanes(dtype, length))
            .toList();
    List<Cell> found = run(device, call("tensor_argsort", T, 0), cells);
    for (int row = 0; row < cells.size(); row++) {
      Cell cell = cells.get(row);
      int[][] order = {inOrder(cell, 0), inOrder(cell, 1)};
      assertThat(found.get(row))
          .isEqualTo(
              Cell.ofBits(
                  INT64,
                  cell.type().shape(),
                  at -> order[(int) at % ACROSS][(int) at / ACROSS] / ACROSS));
    }
  }

  @ParameterizedTest
  @MethodSource("devices")
  void mediansAreTheMiddleOfWhatIsNotNan(String device) {
    List<Cell> cells =
        IntStream.of(2, 20, 21, 24, 25, 64, 1030)
            .mapToObj(
                length ->
                    Cell.of(
                        FLOAT64,
                        Shape.of(length, ACROSS),
                        i -> i % 7 == 6 ? NAN : random.nextGaussian()))
            .toList();
    List<Cell> found = run(device, call("tensor_median", T, 0, true, true), cells);
    for (int row = 0; row < cells.size(); row++) {
      Cell cell = cells.get(row);
      assertThat(found.get(row))
          .isEqualTo(
              Cell.of(
                  FLOAT64,
                  Shape.of(1, ACROSS),
                  lane -> {
                    double[] x =
                        IntStream.of(inOrder(cell, (int) lane))
                            .mapToDouble(cell::get)
                            .filter(Double::isFinite)
                            .toArray();
                    return (x[(x.length - 1) / 2] + x[x.length / 2]) / 2;
                  }));
    }
  }

  /** Lanes of any bits, of a narrow range and of one value, in whole blocks and parts of one. */
  @ParameterizedTest
  @EnumSource(names = {"UINT8", "INT32", "INT64", "FLOAT32", "FLOAT64"})
  void quantilesOfManyLanesAreTheirSortedElements(DType dtype) {
    List<Double> fractions = List.of(0.75, 0.0, 1.0, 0.5, 0.625, 0.5);
    List<Shape> shapes = List.of(Shape.of(17, 35), Shape.of(25, 70), Shape.of(3001, 33));
    for (Shape shape : dtype == INT32 ? List.of(Shape.of((1 << 20) + 9, 1)) : shapes) {
      int length = shape.length(0);
      int width = shape.length(1);
      Cell cell =
          Cell.ofBits(
              dtype,
              shape,
              i -> {
                long bits = random.nextLong() >>> new int[] {0, 54, 63}[(int) (i % width % 3)];
                // A float's exponent stays below that of an infinity.
                return dtype.isFloat() ? bits & ~(1L << (8 * dtype.bytes() - 3)) : bits;
              });
      Cell found = run("jvm", call("tensor_quantile", T, fractions, 0), List.of(cell)).get(0);
      for (int lane = 0; lane < width; lane++) {
        int own = lane;
        double[] sorted =
            IntStream.range(0, length)
                .mapToDouble(i -> cell.get(i * width + own))
                .sorted()
                .toArray();
        for (int q = 0; q < fractions.size(); q++) {
          assertThat(found.get(q * width + lane))
              .as("%s of lane %s of %s", fractions.get(q), lane, shape)
              .isEqualTo(sorted[(int) (fractions.get(q) * (length - 1))]);
        }
      }
    }
  }

  /** The expected values are NumPy's. */
  @Test
  void aMedianSubtractsNothing() {
    List<Cell> cells =
        List.of(
            Cell.vector(FLOAT32, 1, INF),
            Cell.vector(FLOAT32, 1, 2, INF),
            Cell.vector(FLOAT32, -INF, INF),
            Cell.vector(FLOAT32, 3e38, 3e38, 3e38),
            Cell.vector(FLOAT16, 60_000, 60_000),
            Cell.vector(FLOAT32));
    assertThat(
            run("jvm", call("tensor_median", T), cells).stream()
                .mapToDouble(cell -> cell.get(0))
                .toArray())
        .containsExactly(INF, 2, NAN, 3e38f, 60_000, NAN);
  }

  @ParameterizedTest
  @MethodSource("devices")
  void aSearchCountsWhatGoesBefore(String device) {
    List<Cell> vectors =
        (device.equals("jvm") ? IntStream.of(0, 1, 2, 3, 64, 100, 100_000) : IntStream.of(100))
            .mapToObj(
                length ->
                    Cell.of(
                        FLOAT32,
                        Shape.of(length),
                        i -> i > length * 0.9 ? NAN : Math.floor(i / 3.0)))
            .toList();
    List<Double> values = List.of(-INF, -0.0, 0.5, 1.0, 18.0, 30.0, 29_999.0, 30_000.0, INF, NAN);
    for (String side : List.of("left", "right")) {
      List<Cell> found = run(device, call("tensor_searchsorted", T, values, side), vectors);
      int limit = side.equals("left") ? 0 : 1;
      for (int row = 0; row < vectors.size(); row++) {
        Cell sorted = vectors.get(row);
        assertThat(found.get(row))
            .isEqualTo(
                Cell.ofBits(
                    INT64,
                    Shape.of(values.size()),
                    at ->
                        IntStream.range(0, sorted.type().shape().size())
                            .filter(
                                i ->
                                    Double.compare(sorted.get(i), values.get((int) at) + 0.0)
                                        < limit)
                            .count()));
      }
    }
  }

  /** Bins 0 and 3 hold NaN and infinities, 2 and 5 huge weights, and 6 nothing. */
  @ParameterizedTest
  @MethodSource("devices")
  void eachBinsSumIsAccurateWhateverTheOthersHold(String device) {
    int length = 300;
    List<Cell> cells =
        IntStream.of(100, 1000, 20_011).mapToObj(count -> binsAndWeights(count, length)).toList();
    Expr bins = call("tensor_cast", call("tensor_take", T, 0, 1), "int32");
    List<Cell> found =
        run(device, call("tensor_bincount", bins, length, call("tensor_take", T, 1, 1)), cells);
    for (int row = 0; row < cells.size(); row++) {
      Cell cell = cells.get(row);
      BigDecimal[] sums = new BigDecimal[length];
      Arrays.fill(sums, BigDecimal.ZERO);
      for (int i = 0; i < cell.type().shape().size(); i += 2) {
        int bin = (int) cell.get(i);
        if (bin >= 0 && bin < length && Double.isFinite(cell.get(i + 1))) {
          sums[bin] = sums[bin].add(new BigDecimal(cell.get(i + 1)));
        }
      }
      assertThat(found.get(row).get(0)).isNaN();
      assertThat(found.get(row).get(3)).isEqualTo(INF);
      for (int bin : IntStream.range(1, length).filter(bin -> bin != 3).toArray()) {
        double exact = sums[bin].doubleValue();
        assertThat(found.get(row).get(bin))
            .as("bin %s of row %s", bin, row)
            .isCloseTo(exact, within(Math.ulp(exact)));
      }
    }
  }

  private Cell binsAndWeights(int count, int length) {
    double[] first = {0, NAN, 3, INF, 2, 1e12, 5, 1e300, -1, NAN, length, NAN, 2, -1e12};
    return Cell.of(
        FLOAT64,
        Shape.of(count, 2),
        i -> {
          if (i < first.length) {
            return first[(int) i];
          }
          return i % 2 == 1
              ? random.nextDouble()
              : random.nextInt(4) == 0 ? random.nextInt(7, length + 2) : random.nextInt(6);
        });
  }

  @ParameterizedTest
  @MethodSource("devices")
  void skippingNanFindsALoneNumberAndRefusesASliceWithoutOne(String device) {
    Expr argmin = call("tensor_argmin", T, 1, false, true);
    Shape shape = Shape.of(2, 70_001);
    assertThat(
            run(device, argmin, List.of(Cell.of(FLOAT32, shape, i -> i % 70_000 == 777 ? 5 : NAN))))
        .containsExactly(Cell.vector(INT64, 777, 776));
    assertThatThrownBy(
            () -> run(device, argmin, List.of(Cell.of(FLOAT32, shape, i -> i == 777 ? 5 : NAN))))
        .hasMessageStartingWith("tensor_argmin: a slice of shape [2, 70001] holds only NaN");
  }

  @Test
  void theHighestDifferenceOfAnAlternatingVectorIsAPowerOfTwo() {
    assertThat(
            run(
                "jvm",
                call("tensor_diff", T, 64),
                List.of(Cell.of(FLOAT32, Shape.of(66), i -> i % 2))))
        .containsExactly(Cell.vector(FLOAT32, -0x1p63, 0x1p63));
  }

  @Test
  void badInputIsNamed() {
    List<Cell> matrix = List.of(Cell.of(INT32, Shape.of(2, 70), i -> i));
    Map.of(
            call("tensor_diff", T, 65), "tensor_diff: n is 65; use 0 to 64",
            call("tensor_repeat", T, 1 << 30, 0),
                "tensor_repeat: shape [2147483648, 70] is too large",
            call("tensor_broadcast_to", T, List.of(70)),
                "tensor_broadcast_to: shape [2, 70] does not broadcast to [70]",
            call("tensor_unpackbits", T), "tensor_unpackbits: t must be uint8, not int32",
            call("tensor_searchsorted", T, 1), "tensor_searchsorted: sorted has shape [2, 70]",
            call("tensor_searchsorted", List.of(1), T, "middle"),
                "tensor_searchsorted: unknown side 'middle'",
            call("tensor_take_along_axis", T, List.of(0), 1),
                "tensor_take_along_axis: t has shape [2, 70] and indices has shape [1]",
            call("tensor_take_along_axis", T, T, 1),
                "tensor_take_along_axis: index 139 is out of range for axis 1",
            call("tensor_bincount", T, 3, List.of(1.5)),
                "tensor_bincount: weights has shape [1], but t has shape [2, 70]")
        .forEach(
            (expr, message) ->
                assertThatThrownBy(() -> run("jvm", expr, matrix)).hasMessageStartingWith(message));
  }
}
