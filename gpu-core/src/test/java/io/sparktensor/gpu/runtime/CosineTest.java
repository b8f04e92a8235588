package io.sparktensor.gpu.runtime;

import static io.sparktensor.gpu.testing.Runs.T;
import static io.sparktensor.kernels.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.plan.Planner;
import io.sparktensor.kernels.plan.Target;
import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Cosines with the rows of a constant matrix, against plain loops in float64. */
class CosineTest {
  private static final int VECTORS = 20;

  /** What is allowed beyond the rounding of the result. */
  private static final double SLACK = 2e-9;

  private final Random random = new Random(14);

  private static Expr constant(Cell matrix) {
    int depth = matrix.type().shape().length(1);
    List<List<Double>> rows =
        IntStream.range(0, matrix.type().shape().length(0))
            .mapToObj(
                i -> IntStream.range(0, depth).mapToObj(k -> matrix.get(i * depth + k)).toList())
            .toList();
    return call("tensor", rows, "float32");
  }

  private static Cell floats(Shape shape, IntToDoubleFunction element) {
    return Cell.of(DType.FLOAT32, shape, i -> element.applyAsDouble((int) i));
  }

  private static double cosine(Cell a, int first, Cell matrix, int row) {
    int depth = matrix.type().shape().length(1);
    double dot = 0;
    double left = 0;
    double right = 0;
    for (int k = 0; k < depth; k++) {
      double x = a.get(first * depth + k);
      double y = matrix.get(row * depth + k);
      dot += x * y;
      left += x * x;
      right += y * y;
    }
    return dot == 0 ? 0 : dot / Math.sqrt(left) / Math.sqrt(right);
  }

  private static void assertCosine(double found, double expected) {
    if (Double.isNaN(expected)) {
      assertThat(found).isNaN();
    } else {
      assertThat(found).isCloseTo(expected, within(Math.ulp((float) expected) / 2 + SLACK));
    }
  }

  private static void assertAllPairs(String device, Expr expr, Cell matrix, List<Cell> rows) {
    List<Cell> results =
        Runs.run(TestDevices.context(device), Options.DEFAULT, List.of(expr), rows).get(0);
    for (int row = 0; row < rows.size(); row++) {
      Cell a = rows.get(row);
      Shape shape = a.type().shape();
      assertThat(results.get(row).type().shape())
          .isEqualTo(shape.rank() == 3 ? Shape.of(shape.length(0), VECTORS) : Shape.of(VECTORS));
      for (int at = 0; at < results.get(row).type().shape().size(); at++) {
        assertCosine(results.get(row).get(at), cosine(a, at / VECTORS, matrix, at % VECTORS));
      }
    }
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void areAsAccurateAsTheirDtypeAllows(String device) {
    for (int depth : new int[] {3, 768, 5000}) {
      Cell matrix =
          floats(Shape.of(VECTORS, depth), i -> random.nextGaussian() + (i / depth % 2) * 3);
      Cell others = floats(Shape.of(2, 1, depth), i -> random.nextGaussian() + (i < depth ? 0 : 2));
      Cell same = floats(Shape.of(VECTORS, 1, depth), matrix::get);
      assertAllPairs(
          device,
          call("tensor_cosine_similarity", T, constant(matrix)),
          matrix,
          List.of(others, same));
    }
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void holdAtEveryMagnitude(String device) {
    double[] sizes = {
      0, 1e-44, 1e-39, 1e-25, 1, 1e25, 3e38, Double.POSITIVE_INFINITY, Double.NaN, -1
    };
    int depth = 50;
    IntToDoubleFunction element =
        i -> sizes[i / depth % sizes.length] * (2 * random.nextDouble() - 1);
    Cell matrix = floats(Shape.of(VECTORS, depth), element);
    assertAllPairs(
        device,
        call("tensor_cosine_similarity", constant(matrix), T),
        matrix,
        IntStream.range(0, sizes.length)
            .mapToObj(row -> floats(Shape.of(depth), i -> element.applyAsDouble(row * depth + i)))
            .toList());
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void aMatrixMeetsTheConstantRowByRow(String device) {
    Cell matrix = floats(Shape.of(VECTORS, 7), i -> random.nextGaussian());
    Cell a = floats(matrix.type().shape(), i -> random.nextGaussian());
    Cell found =
        Runs.run(
            TestDevices.context(device), call("tensor_cosine_similarity", T, constant(matrix)), a);
    assertThat(found.type().shape()).isEqualTo(Shape.of(VECTORS));
    IntStream.range(0, VECTORS).forEach(i -> assertCosine(found.get(i), cosine(a, i, matrix, i)));
  }

  @Test
  void aGpuComputesThemAsProducts() {
    Expr expr =
        call("tensor_cosine_similarity", T, constant(floats(Shape.of(VECTORS, 64), i -> i)));
    Planner planner = new Planner(Target.OPENCL_GPU, Long.MAX_VALUE, List.of(Runs.formula(expr)));
    try (Batch batch =
        Runs.batch(TestDevices.context("jvm"), List.of(floats(Shape.of(64), i -> i)))) {
      BatchValues values = new BatchValues(1, 1);
      values.put(0, batch.columns().get(0));
      assertThat(planner.plan(values, 0).blueprint().key().schedules())
          .filteredOn(schedule -> schedule.toString().contains("Product"))
          .hasSize(3);
    }
  }
}
