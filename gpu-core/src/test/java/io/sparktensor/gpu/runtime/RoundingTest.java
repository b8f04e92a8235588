package io.sparktensor.gpu.runtime;

import static io.sparktensor.gpu.testing.Runs.T;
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
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** The liberties that compilers and devices take with floats, which NumPy does not. */
class RoundingTest {
  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void multiplyAndAddAreNotFusedAndDivisionRoundsCorrectly(String device) {
    Random random = new Random(2);
    Cell x =
        Cell.ofBits(
            DType.FLOAT32,
            Shape.of(20_000),
            i -> i < 100 ? i : 0x3C00_0000 + random.nextInt(0x0800_0000));
    List<List<Cell>> results =
        Runs.run(
            TestDevices.context(device),
            Options.DEFAULT,
            List.of(call("tensor_add", call("tensor_mul", T, T), T), call("tensor_div", T, 0.229)),
            List.of(x));
    assertThat(results.get(0))
        .containsExactly(
            Cell.of(
                DType.FLOAT32,
                x.type().shape(),
                i -> (float) x.get((int) i) * (float) x.get((int) i) + (float) x.get((int) i)));
    assertThat(results.get(1))
        .containsExactly(
            Cell.of(DType.FLOAT32, x.type().shape(), i -> (float) x.get((int) i) / 0.229f));
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void movesKeepEveryBitOfEveryHalf(String device) {
    Shape all = Shape.of(1 << 16);
    assertThat(
            Runs.run(
                TestDevices.context(device),
                call("tensor_flip", T),
                Cell.ofBits(DType.FLOAT16, all, i -> i)))
        .isEqualTo(Cell.ofBits(DType.FLOAT16, all, i -> 0xFFFF - i));
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void doublesRoundOnceToTheNearestEvenHalf(String device) {
    // Just below, at and just above the midpoint of each two neighbouring halves.
    Shape shape = Shape.of(3 * 0x7C00);
    Cell x =
        Cell.of(
            DType.FLOAT64,
            shape,
            i -> {
              double middle = (half(i / 3) + half(i / 3 + 1)) / 2;
              return i % 3 == 0 ? Math.nextDown(middle) : i % 3 == 1 ? middle : Math.nextUp(middle);
            });
    assertThat(Runs.run(TestDevices.context(device), call("tensor_cast", T, "float16"), x))
        .isEqualTo(
            Cell.ofBits(DType.FLOAT16, shape, i -> i / 3 + (i % 3 == 1 ? (i / 3) & 1 : i % 3 / 2)));
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void everyFiniteHalfWidensExactly(String device) {
    Shape shape = Shape.of(0x7C00);
    assertThat(
            Runs.run(
                TestDevices.context(device),
                call("tensor_cast", T, "float64"),
                Cell.ofBits(DType.FLOAT16, shape, i -> i)))
        .isEqualTo(Cell.of(DType.FLOAT64, shape, RoundingTest::half));
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void aLongFloat64SumLosesNothing(String device) {
    Cell tenths = Cell.of(DType.FLOAT64, Shape.of(1 << 20), i -> 0.1);
    assertThat(Runs.run(TestDevices.context(device), call("tensor_mean", T), tenths).get(0))
        .isEqualTo(0.1);
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void floatPowersAreWithinARoundingAndExactOnesAreExact(String device) {
    Random random = new Random(6);
    double[] special = {
      0, -0.0, 1, -1, 2, -2, 3, 10, 0.5, -7, 1e-42, 3e38, Double.POSITIVE_INFINITY, Double.NaN
    };
    int count = 30_000;
    double[] pairs = new double[2 * count];
    for (int i = 0; i < count; i++) {
      boolean isSpecial = i < special.length * special.length;
      // The powers range from 0 to infinity, also for bases next to 1.
      pairs[i] =
          isSpecial
              ? special[i / special.length]
              : (float) Math.exp(random.nextGaussian() * Math.pow(10, random.nextDouble(-6, 1.5)));
      pairs[count + i] =
          isSpecial
              ? special[i % special.length]
              : random.nextDouble(-105, 90) / Math.log(pairs[i]);
    }
    Cell given = Cell.vector(DType.FLOAT32, pairs);
    Expr power =
        call(
            "tensor_pow",
            call("tensor_slice", T, List.of(0), List.of(count)),
            call("tensor_slice", T, List.of(count), List.of(2 * count)));

    Cell found = Runs.run(TestDevices.context(device), power, given);

    for (int i = 0; i < count; i++) {
      double x = given.get(i);
      double y = given.get(count + i);
      double wanted = x == 1 || (x == -1 && Double.isInfinite(y)) ? 1 : StrictMath.pow(x, y);
      float rounded = (float) wanted;
      if (rounded == wanted || !Float.isFinite(rounded)) {
        assertThat((Float) (float) found.get(i))
            .as("%s to the power %s", x, y)
            .isEqualTo((Float) rounded);
      } else {
        // A subnormal result is rounded twice.
        assertThat(found.get(i))
            .as("%s to the power %s", x, y)
            .isCloseTo(
                wanted,
                within(Math.ulp(rounded) * (Math.abs(rounded) < Float.MIN_NORMAL ? 1 : 0.6)));
      }
    }
  }

  @Test
  void javaStillTrapsDivisionByZeroAfterOpenClHasRun() {
    Cell zero =
        Runs.run(
            TestDevices.context("opencl"), call("tensor_mul", T, 0), Cell.vector(DType.INT32, 1));
    assertThatThrownBy(() -> assertThat(1 / (int) zero.bits(0)).isZero())
        .isInstanceOf(ArithmeticException.class);
  }

  /** IEEE 754's definition of the positive half with these bits. */
  private static double half(long bits) {
    int exponent = (int) (bits >> 10);
    return exponent == 0
        ? Math.scalb((double) bits, -24)
        : Math.scalb(1024.0 + (bits & 1023), exponent - 25);
  }
}
