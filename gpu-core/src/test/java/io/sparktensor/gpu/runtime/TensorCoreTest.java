package io.sparktensor.gpu.runtime;

import static io.sparktensor.kernels.DType.BFLOAT16;
import static io.sparktensor.kernels.DType.FLOAT16;
import static io.sparktensor.kernels.DType.FLOAT32;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.within;

import io.sparktensor.gpu.backend.Limits;
import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.opencl.OpenClBackend;
import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.Planner;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;

/** Products on tensor cores, which a CPU imitates unless {@code -Dtest.devices=gpu} is given. */
class TensorCoreTest {
  private static final Formula T = new Formula.TensorInput(0);

  private final Context context =
      TestDevices.context(System.getProperty("test.devices", Devices.OPENCL_AS_GPU));
  private final Random random = new Random(14);

  @BeforeAll
  static void buildQuickly() {
    System.setProperty(OpenClBackend.QUICK_BUILDS, "true");
  }

  @AfterAll
  static void buildAsUsual() {
    System.clearProperty(OpenClBackend.QUICK_BUILDS);
  }

  private static Cell cell(DType dtype, IntToDoubleFunction element, int... lengths) {
    return Cell.of(dtype, Shape.of(lengths), i -> element.applyAsDouble((int) i));
  }

  private Cell gaussian(DType dtype, int... lengths) {
    return cell(dtype, i -> random.nextGaussian(), lengths);
  }

  private static Formula matmul(Formula a, Formula b) {
    return new Formula.Call("tensor_matmul", List.of(a, b));
  }

  private List<List<Cell>> run(String schedule, List<Formula> formulas, List<Cell> rows) {
    try (Batch batch = Runs.batch(context, rows)) {
      BatchValues values = new BatchValues(rows.size(), 1);
      values.put(0, batch.columns().get(0));
      assertThat(
              new Planner(context.backend().target(), context.backend().deviceLimit(), formulas)
                  .plan(values, 0)
                  .blueprint()
                  .key()
                  .schedules())
          .anyMatch(chosen -> chosen.toString().startsWith(schedule));
    }
    return Runs.runFormulas(
        context, rows.size() == 2 ? Runs.SPECIALIZED : Options.DEFAULT, formulas, rows);
  }

  /** Allows the result's own rounding, and that of a sum in float32. */
  private static void assertProduct(Cell found, Cell a, Cell b) {
    Shape left = a.type().shape();
    Shape right = b.type().shape();
    int depth = left.length(left.rank() - 1);
    int columns = right.length(right.rank() - 1);
    assertThat(found.type().shape()).isEqualTo(left.with(left.rank() - 1, columns));
    for (int at = 0; at < found.type().shape().size(); at++) {
      int line = at / columns;
      int matrix = right.rank() == 2 ? 0 : line / left.length(left.rank() - 2);
      double sum = 0;
      double magnitude = 0;
      for (int k = 0; k < depth; k++) {
        double product =
            a.get(line * depth + k) * b.get((matrix * depth + k) * columns + at % columns);
        sum += product;
        magnitude += Math.abs(product);
      }
      double rounding = Math.abs(sum) * (a.type().dtype() == FLOAT16 ? 0x1p-11 : 0x1p-8);
      if (Double.isFinite(sum)) {
        assertThat(found.get(at)).isCloseTo(sum, within(rounding + magnitude * 0x1p-19 + 0x1p-25));
      } else {
        assertThat((Double) found.get(at)).isEqualTo((Double) sum);
      }
    }
  }

  @Test
  void halvesMeetAConstantOnEitherSide() {
    for (DType dtype : List.of(FLOAT16, BFLOAT16)) {
      Cell matrix = gaussian(dtype, 137, 131);
      List<Formula> right = List.of(matmul(T, Runs.literal(matrix)));
      double[] odd = {Double.NaN, Double.POSITIVE_INFINITY, 1e-6, 0};
      for (List<Cell> rows :
          List.of(
              List.of(
                  gaussian(dtype, 137),
                  gaussian(dtype, 0, 137),
                  gaussian(dtype, 2, 67, 137),
                  cell(dtype, i -> i % 137 == 5 ? odd[i / 137] : 1e-6, 4, 137)),
              List.of(gaussian(dtype, 3, 137), gaussian(dtype, 3, 137)))) {
        List<Cell> found = run("TensorCoreProduct", right, rows).get(0);
        IntStream.range(0, rows.size())
            .forEach(row -> assertProduct(found.get(row), rows.get(row), matrix));
      }

      Cell b = gaussian(dtype, 131, 5);
      List<Formula> left = List.of(matmul(Runs.literal(matrix), T));
      assertProduct(run("TensorCoreProduct", left, List.of(b)).get(0).get(0), matrix, b);
    }
  }

  @Test
  void theDeepestSumOfHalvesIsRightToItsLastBit() {
    Cell matrix = cell(FLOAT16, i -> random.nextDouble(), 1 << 14, 16);
    Cell a = cell(FLOAT16, i -> random.nextDouble(), 1 << 14);
    Cell found =
        run("TensorCoreProduct", List.of(matmul(T, Runs.literal(matrix))), List.of(a))
            .get(0)
            .get(0);
    for (int column = 0; column < 16; column++) {
      int own = column;
      double sum =
          IntStream.range(0, 1 << 14).mapToDouble(k -> a.get(k) * matrix.get(k * 16 + own)).sum();
      assertThat(found.get(column)).isCloseTo(sum, within(sum * 0x1p-10));
    }
  }

  @Test
  void eachRowMayHaveItsOwnHalves() {
    Formula flipped = new Formula.Call("tensor_flip", List.of(T, new Formula.Absent()));
    for (DType dtype : List.of(FLOAT16, BFLOAT16)) {
      List<Cell> rows =
          List.of(
              gaussian(dtype, 2, 65, 65), gaussian(dtype, 1, 130, 130), gaussian(dtype, 1, 3, 3));
      List<List<Cell>> found = run("TensorCoreProduct", List.of(matmul(T, flipped), flipped), rows);
      IntStream.range(0, rows.size())
          .forEach(
              row -> assertProduct(found.get(0).get(row), rows.get(row), found.get(1).get(row)));
    }
  }

  /** The product, computed whole, must have the same best elements to the bit. */
  private void assertTop(Formula product, int k, List<Cell> rows) {
    List<List<Cell>> top = run("ShortlistedProducts", Runs.top(product, k, -1), rows);
    List<Cell> whole = run("TiledProduct", List.of(product), rows).get(0);
    for (int row = 0; row < rows.size(); row++) {
      Cell all = whole.get(row);
      Shape shape = all.type().shape();
      int columns = shape.length(shape.rank() - 1);
      assertThat(top.get(1).get(row).type().shape()).isEqualTo(shape.with(shape.rank() - 1, k));
      for (int line = 0; line < shape.size() / columns; line++) {
        int first = line * columns;
        List<Integer> best =
            IntStream.range(0, columns)
                .boxed()
                .sorted(Comparator.comparing((Integer at) -> 0 + all.get(first + at)).reversed())
                .toList();
        for (int rank = 0; rank < k; rank++) {
          assertThat(top.get(1).get(row).get(line * k + rank))
              .as("row %s, line %s, rank %s", row, line, rank)
              .isEqualTo((double) best.get(rank));
          assertThat((Double) (0 + top.get(0).get(row).get(line * k + rank)))
              .isEqualTo((Double) (0 + all.get(first + best.get(rank))));
        }
      }
    }
  }

  @Test
  void theTopOfAProductIsThatOfTheWholeProduct() {
    Formula product = matmul(T, Runs.literal(gaussian(FLOAT32, 45, 700)));
    List<Cell> ragged =
        List.of(gaussian(FLOAT32, 45), gaussian(FLOAT32, 0, 45), gaussian(FLOAT32, 2, 70, 45));
    for (int k : new int[] {1, 10, 64}) {
      assertTop(product, k, ragged);
    }
    assertTop(
        matmul(Runs.literal(gaussian(FLOAT32, 513, 2100)), T),
        5,
        List.of(gaussian(FLOAT32, 2100), gaussian(FLOAT32, 2100)));
  }

  @Test
  void aConstantThatFillsTheDeviceIsNotCopied() {
    Cell matrix = cell(FLOAT32, i -> i % 2048, 128, 2048);
    Devices.limit(new Limits(Limits.AUTO, 2 << 20));
    try {
      List<List<Cell>> top =
          run(
              "TiledProduct",
              Runs.top(matmul(T, Runs.literal(matrix)), 1, -1),
              List.of(cell(FLOAT32, i -> 1, 128)));
      assertThat(top.get(0).get(0).get(0)).isEqualTo(128 * 2047.0);
    } finally {
      Devices.limit(Limits.DEFAULT);
    }
  }

  @Test
  void columnsThatFloat16CannotTellApartAreAllMultiplied() {
    double[] centre = random.doubles(40, -1, 1).toArray();
    for (double spread : new double[] {0, 1e-6, 1e-4, 1e-3}) {
      Cell matrix = cell(FLOAT32, i -> centre[i / 600] + spread * random.nextGaussian(), 40, 600);
      assertTop(matmul(T, Runs.literal(matrix)), 7, List.of(gaussian(FLOAT32, 20, 40)));
    }
  }

  @Test
  void theTopHoldsAtEveryMagnitude() {
    double[] sizes = {0, 1e-44, 1e-30, 1e-14, 1, 1e17, 1e19, 3e38, 1 / 0.0, Double.NaN};
    Cell lines = cell(FLOAT32, i -> sizes[i / 33] * random.nextDouble(-1, 1), sizes.length, 33);
    for (int kinds = 1; kinds <= sizes.length; kinds++) {
      int own = kinds;
      Cell matrix =
          cell(
              FLOAT32,
              i ->
                  sizes[i % 520 < 500 ? Math.min(own - 1, 4) : i % 520 % own]
                      * random.nextDouble(-1, 1),
              33,
              520);
      assertTop(matmul(T, Runs.literal(matrix)), 30, List.of(lines));
    }
  }
}
