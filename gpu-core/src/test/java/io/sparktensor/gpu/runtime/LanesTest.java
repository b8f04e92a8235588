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
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.plan.Formula;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Each schedule of a sort, a selection, a scan and a histogram against plain loops, in ragged
 * batches.
 */
class LanesTest {
  private static final int ACROSS = 2;

  private final List<Cell> cells = cells();

  private static List<Cell> cells() {
    Random random = new Random(3);
    return IntStream.of(1, 7, 128, 129, 1025, 3001, 70_001)
        .mapToObj(
            length ->
                Cell.of(DType.INT16, Shape.of(length, ACROSS), i -> random.nextInt(400) - 100))
        .toList();
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void theLargestComeFirstAndTheFirstOfEquals(String device) {
    Context context = TestDevices.context(device);
    for (long k : new long[] {10, 2000, 5000}) {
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
  @ValueSource(strings = {"jvm", Devices.OPENCL_AS_GPU})
  void quantilesAtWholeRanksAreTheSortedElements(String device) {
    Random random = new Random(4);
    for (DType dtype :
        List.of(DType.UINT8, DType.INT32, DType.UINT64, DType.FLOAT16, DType.FLOAT64)) {
      // The lengths are 16 n + 1. Few ranks are selected, and many are sorted.
      List<Cell> rows =
          IntStream.of(17, 49, 1041, 33_009)
              .mapToObj(
                  length ->
                      Cell.ofBits(
                          dtype,
                          Shape.of(length, ACROSS),
                          i -> {
                            long bits = random.nextLong();
                            return Double.isFinite(Elements.toDouble(dtype, bits & 0xFFFF))
                                ? bits & ~(1L << 62)
                                : 0;
                          }))
              .toList();
      for (int parts : dtype == DType.INT32 ? new int[] {2, 16} : new int[] {2}) {
        List<Double> fractions =
            IntStream.rangeClosed(0, parts).mapToObj(part -> (double) part / parts).toList();
        List<Cell> found =
            Runs.run(
                    TestDevices.context(device),
                    Options.DEFAULT,
                    List.of(call("tensor_quantile", T, fractions, 0)),
                    rows)
                .get(0);
        for (int row = 0; row < rows.size(); row++) {
          Cell cell = rows.get(row);
          int length = cell.type().shape().length(0);
          for (int lane = 0; lane < ACROSS; lane++) {
            int own = lane;
            double[] sorted =
                IntStream.range(0, length)
                    .mapToDouble(i -> cell.get(i * ACROSS + own))
                    .sorted()
                    .toArray();
            for (int part = 0; part <= parts; part++) {
              assertThat(found.get(row).get(part * ACROSS + lane))
                  .as("%s of %s", part, cell.type())
                  .isCloseTo(sorted[(length - 1) / parts * part], within(0.0));
            }
          }
        }
      }
    }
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
