package io.sparktensor.gpu.runtime;

import static io.sparktensor.gpu.testing.Runs.T;
import static io.sparktensor.kernels.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.ir.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Every schedule against plain loops, with sizes from the table and as constants. */
class SchedulesTest {
  /** Folded along the middle axis, these take each GPU schedule, in one ragged batch. */
  private static final List<Shape> SHAPES =
      List.of(
          Shape.of(3, 5, 1),
          Shape.of(9, 33, 1),
          Shape.of(3, 5000, 1),
          Shape.of(2, 70_001, 1),
          Shape.of(2, 7, 3),
          Shape.of(2, 601, 3),
          Shape.of(2, 19, 70),
          Shape.of(2, 67, 70),
          Shape.of(1, 600_000, 2),
          Shape.of(0, 4, 2),
          Shape.of(1, 40, 1));

  private static final List<Expr> REDUCTIONS =
      List.of(
          call("tensor_sum", T, 1),
          call("tensor_argmax", T, 1),
          call("tensor_flip", call("tensor_var", T, 1, true), 0));

  private static List<Cell> cells() {
    Random random = new Random(1);
    return SHAPES.stream()
        .map(shape -> Cell.of(DType.FLOAT32, shape, i -> 1000 + random.nextInt(2000) / 7.0))
        .toList();
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void reductionsAgreeWithPlainLoops(String device) {
    List<Cell> cells = cells();
    List<List<Cell>> results =
        Runs.run(TestDevices.context(device), Options.DEFAULT, REDUCTIONS, cells);
    for (int row = 0; row < cells.size(); row++) {
      int[] lengths = SHAPES.get(row).toInts();
      assertThat(results.get(0).get(row).type().shape())
          .isEqualTo(Shape.of(lengths[0], lengths[2]));
      for (int outer = 0; outer < lengths[0]; outer++) {
        for (int inner = 0; inner < lengths[2]; inner++) {
          int start = outer * lengths[1] * lengths[2] + inner;
          Cell cell = cells.get(row);
          double[] line =
              IntStream.range(0, lengths[1])
                  .mapToDouble(i -> cell.get(start + i * lengths[2]))
                  .toArray();
          double sum = Arrays.stream(line).sum();
          double most = Arrays.stream(line).max().orElseThrow();
          double variance =
              Arrays.stream(line).map(x -> Math.pow(x - sum / line.length, 2)).sum() / line.length;
          int at = outer * lengths[2] + inner;
          assertThat(results.get(0).get(row).get(at)).isCloseTo(sum, within(sum * 1e-7));
          assertThat(results.get(1).get(row).bits(at))
              .isEqualTo(Arrays.stream(line).takeWhile(x -> x < most).count());
          assertThat(results.get(2).get(row).get((lengths[0] - 1 - outer) * lengths[2] + inner))
              .isCloseTo(variance, within(variance * 1e-7));
        }
      }
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0b0001, 0b0011, 0b0101, 0b0110, 0b0111})
  void foldsAcrossMemoryAddInOrderOverAnyLeadingAxes(int mask) {
    int[] lengths = {17, 5, 7, 19};
    Random random = new Random(2);
    Cell cell = Cell.of(DType.FLOAT32, Shape.of(lengths), i -> Math.exp(9 * random.nextGaussian()));
    List<Integer> axes = IntStream.range(0, 4).filter(a -> (mask >> a & 1) != 0).boxed().toList();
    int[] kept = IntStream.range(0, 4).map(a -> axes.contains(a) ? 1 : lengths[a]).toArray();
    double[] sums = new double[Shape.of(kept).size()];
    for (int i = 0; i < cell.type().shape().size(); i++) {
      int output = 0;
      for (int axis = 0, stride = cell.type().shape().size(); axis < 4; axis++) {
        stride /= lengths[axis];
        output = output * kept[axis] + i / stride % kept[axis];
      }
      sums[output] += cell.get(i);
    }
    for (boolean keepdims : new boolean[] {false, true}) {
      Expr flat = call("tensor_reshape", call("tensor_sum", T, axes, keepdims), -1);
      assertThat(Runs.run(TestDevices.context("jvm"), flat, cell))
          .isEqualTo(Cell.vector(DType.FLOAT32, sums));
    }
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void aRowsBitsDependOnNeitherItsNeighboursNorSpecialization(String device) {
    Context context = TestDevices.context(device);
    List<Expr> exprs =
        List.of(
            call("tensor_l2_norm", call("tensor_div", call("tensor_cast", T, "float64"), 3), 1));
    List<Cell> cells = cells();
    List<Cell> together = Runs.run(context, Options.DEFAULT, exprs, cells).get(0);
    for (int row : new int[] {1, 3, 5}) {
      Cell cell = cells.get(row);
      assertThat(Runs.run(context, Runs.SPECIALIZED, exprs, List.of(cell, cell, cell)).get(0))
          .hasSize(3)
          .containsOnly(together.get(row));
    }
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void aLongChainThatReadsEachStepTwiceStaysSmall(String device) {
    Expr doubled = T;
    for (int i = 0; i < 10; i++) {
      doubled = call("tensor_add", doubled, call("tensor_flip", doubled));
    }
    assertThat(Runs.run(TestDevices.context(device), doubled, Cell.vector(DType.INT32, 1, 2, 5)))
        .isEqualTo(Cell.vector(DType.INT32, 6 * 512, 4 * 512, 6 * 512));
  }
}
