package io.sparktensor.gpu.runtime;

import static io.sparktensor.gpu.testing.Runs.T;
import static io.sparktensor.kernels.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.ir.Shape;
import java.util.Collections;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Matrix products against plain loops. Small whole numbers make every order of adding exact. */
class ProductTest {
  private static final int DEPTH = 37;

  private final Random random = new Random(2);

  @AfterEach
  void nothingIsLeaked() {
    assertThat(Devices.leasedBytes()).isZero();
  }

  private Cell matrix(int lines, int columns) {
    return Cell.of(DType.FLOAT32, Shape.of(lines, columns), i -> random.nextInt(17) - 8);
  }

  private static List<List<Double>> lists(Cell matrix) {
    int columns = matrix.type().shape().length(1);
    return IntStream.range(0, matrix.type().shape().length(0))
        .mapToObj(
            i -> IntStream.range(0, columns).mapToObj(j -> matrix.get(i * columns + j)).toList())
        .toList();
  }

  private static Cell transposed(Cell matrix) {
    int lines = matrix.type().shape().length(0);
    int columns = matrix.type().shape().length(1);
    return Cell.of(
        DType.FLOAT32,
        Shape.of(columns, lines),
        i -> matrix.get((int) (i % lines * columns + i / lines)));
  }

  private static Cell product(Cell a, Cell b) {
    int depth = b.type().shape().length(0);
    int columns = b.type().shape().length(1);
    return Cell.of(
        DType.FLOAT32,
        Shape.of(a.type().shape().length(0), columns),
        at ->
            IntStream.range(0, depth)
                .mapToLong(
                    k ->
                        (long)
                            (a.get((int) (at / columns * depth + k))
                                * b.get((int) ((long) k * columns + at % columns))))
                .sum());
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void tilesOfAConstantSpanRaggedRows(String device) {
    Context context = TestDevices.context(device);
    Cell constant = matrix(DEPTH, 530);
    Expr expr = call("tensor_matmul", T, lists(constant));
    List<Cell> ragged =
        IntStream.of(1, 70, 3, 0, 131, 1).mapToObj(lines -> matrix(lines, DEPTH)).toList();
    assertThat(Runs.run(context, Options.DEFAULT, List.of(expr), ragged).get(0))
        .isEqualTo(ragged.stream().map(row -> product(row, constant)).toList());

    Cell left = matrix(70, DEPTH);
    List<Cell> uniform = Stream.generate(() -> matrix(DEPTH, 3)).limit(45).toList();
    assertThat(
            Runs.run(
                    context,
                    Runs.SPECIALIZED,
                    List.of(call("tensor_matmul", lists(left), T)),
                    uniform)
                .get(0))
        .isEqualTo(uniform.stream().map(row -> product(left, row)).toList());
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void eachRowMayHaveItsOwnMatrices(String device) {
    List<Cell> rows = List.of(matrix(65, 17), matrix(3, 5), matrix(16, 1), matrix(129, 40));
    List<Expr> gram = List.of(call("tensor_matmul", T, call("tensor_transpose", T)));
    assertThat(Runs.run(TestDevices.context(device), Options.DEFAULT, gram, rows).get(0))
        .isEqualTo(rows.stream().map(row -> product(row, transposed(row))).toList());
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void depthCostsNoAccuracyAndKeepsAnInfinity(String device) {
    int depth = 30_001;
    List<Expr> gram = List.of(call("tensor_matmul", T, call("tensor_transpose", T)));
    for (int lines : new int[] {2, 17}) {
      Cell row =
          Cell.of(
              DType.FLOAT32,
              Shape.of(lines, depth),
              i -> i == depth + 5 ? Double.POSITIVE_INFINITY : random.nextDouble());
      double squares = IntStream.range(0, depth).mapToDouble(i -> row.get(i) * row.get(i)).sum();

      Cell found =
          Runs.run(TestDevices.context(device), Options.DEFAULT, gram, List.of(row)).get(0).get(0);

      assertThat(found.get(0)).isCloseTo(squares, within(0.6 * Math.ulp((float) squares)));
      assertThat(found.get(1)).isEqualTo(Double.POSITIVE_INFINITY);
    }
  }

  @Test
  void aComputedConstantIsUploadedOnceForAllTasks() {
    Context context = TestDevices.context(Devices.OPENCL_AS_GPU);
    Cell constant = matrix(5, 4000);
    Cell row = matrix(1, 4000);
    long[] uploaded = new long[3];
    for (int task = 0; task < uploaded.length; task++) {
      int own = task;
      Expr stored = call("tensor_transpose", call("tensor", lists(constant), "float32"));
      Evaluator evaluator =
          new Evaluator(
              context,
              List.of(Runs.formula(call("tensor_matmul", T, stored))),
              Options.DEFAULT,
              (metric, amount) -> uploaded[own] += metric == Metric.UPLOAD_BYTES ? amount : 0);
      try (Batch batch = Runs.batch(context, List.of(row));
          TensorColumn result = evaluator.evaluate(batch).get(0)) {
        assertThat(Cell.read(result, 0)).isEqualTo(product(row, transposed(constant)));
      }
    }
    assertThat(uploaded[0]).isGreaterThan(constant.type().bytes());
    assertThat(uploaded[1]).isEqualTo(uploaded[2]).isLessThan(2L * row.type().bytes());
  }

  @Test
  void constantsThatWereDroppedComeBack() {
    Context context = TestDevices.context("jvm");
    Cell zeros = Cell.of(DType.INT64, Shape.of(200), i -> 0);
    for (int round = 0; round < 600; round++) {
      long value = round % 300;
      assertThat(Runs.run(context, call("tensor_add", T, Collections.nCopies(200, value)), zeros))
          .isEqualTo(Cell.of(DType.INT64, Shape.of(200), i -> (double) value));
    }
  }
}
