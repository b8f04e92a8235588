package io.sparktensor.gpu.runtime;

import static io.sparktensor.gpu.testing.Runs.T;
import static io.sparktensor.kernels.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.plan.Formula;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each schedule of a sort, a scan and a histogram against plain loops, in ragged batches. */
class LanesTest {
  private static final int ACROSS = 2;

  private final List<Cell> cells = cells();

  private static List<Cell> cells() {
    Random random = new Random(3);
    return IntStream.of(1, 7, 128, 129, 1025, 3001)
        .mapToObj(
            length ->
                Cell.of(DType.INT16, Shape.of(length, ACROSS), i -> random.nextInt(400) - 100))
        .toList();
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void theLargestComeFirstAndTheFirstOfEquals(String device) {
    Context context = TestDevices.context(device);
    for (long k : new long[] {10, 2000}) {
      Formula.Absent absent = new Formula.Absent();
      Formula.Call top =
          new Formula.Call(
              "tensor_topk",
              List.of(
                  new Formula.TensorInput(0),
                  new Formula.ValueLiteral(k),
                  new Formula.ValueLiteral(0L),
                  absent));
      List<Cell> found =
          Runs.runFormulas(context, Options.DEFAULT, List.of(new Formula.Part(top, 1)), cells)
              .get(0);
      assertThat(found).isEqualTo(cells.stream().map(cell -> top(cell, (int) k)).toList());
    }
  }

  private static Cell top(Cell cell, int k) {
    int length = cell.type().shape().length(0);
    List<List<Integer>> orders =
        IntStream.range(0, ACROSS)
            .mapToObj(
                lane ->
                    IntStream.range(0, length)
                        .boxed()
                        .sorted(Comparator.comparing(i -> -cell.bits(i * ACROSS + lane)))
                        .toList())
            .toList();
    return Cell.ofBits(
        DType.INT64,
        Shape.of(Math.min(k, length), ACROSS),
        at -> orders.get((int) at % ACROSS).get((int) at / ACROSS));
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void runningSumsAndCountsAreExact(String device) {
    List<Expr> exprs = List.of(call("tensor_cumsum", T, 0), call("tensor_bincount", T, 256));
    List<List<Cell>> results = Runs.run(TestDevices.context(device), Options.DEFAULT, exprs, cells);
    for (int row = 0; row < cells.size(); row++) {
      Cell cell = cells.get(row);
      long[] sums = new long[cell.type().shape().size()];
      long[] counts = new long[256];
      for (int i = 0; i < sums.length; i++) {
        long value = cell.bits(i);
        sums[i] = value + (i < ACROSS ? 0 : sums[i - ACROSS]);
        if (value >= 0 && value < counts.length) {
          counts[(int) value]++;
        }
      }
      assertThat(results.get(0).get(row))
          .isEqualTo(Cell.ofBits(DType.INT64, cell.type().shape(), i -> sums[(int) i]));
      assertThat(results.get(1).get(row))
          .isEqualTo(Cell.ofBits(DType.INT64, Shape.of(256), i -> counts[(int) i]));
    }
  }
}
