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
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Pins how draws become crops and flips. The values come from the Python in docs/random.md. */
class SeededDrawsTest {
  private static double firstElement(Expr expr) {
    return Runs.run(TestDevices.context("jvm"), expr, Cell.of(DType.INT32, Shape.of(100), i -> i))
        .get(0);
  }

  @Test
  void cropsStartWhereTheyAlwaysHave() {
    assertThat(
            IntStream.range(0, 4)
                .mapToDouble(key -> firstElement(call("tensor_random_crop", T, 4, key, 3))))
        .containsExactly(45.0, 55.0, 17.0, 38.0);
  }

  @Test
  void theSameKeysFlipAsAlways() {
    assertThat(
            IntStream.range(0, 8)
                .filter(key -> firstElement(call("tensor_random_flip", T, -1, 0.5, key)) == 99))
        .containsExactly(0, 1, 2, 4);
  }
}
