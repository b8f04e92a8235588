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
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Each way to an FFT, against the transform's definition. */
class FourierTest {
  private static final int LANES = 3;
  private static final int FREQUENCIES = 12;

  /** On a GPU: several rounds in a pass; the longest in one piece; two factors; a convolution. */
  private static final int[] LENGTHS = {2025, 4096, 4200, 1031};

  /** PoCL would take too long to build these too. */
  private static final int[] MORE_LENGTHS = {
    2, 11, 14, 17, 43, 400, 840, 2187, 16_000, 88_200, 2 * 1031, 70_001
  };

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void spectraAreAsAccurateAsTheirDtype(String device) {
    for (int length : LENGTHS) {
      check(device, DType.FLOAT32, length);
    }
    for (int length : device.contains("opencl") ? new int[0] : MORE_LENGTHS) {
      check(device, DType.FLOAT32, length);
      check(device, DType.FLOAT64, length);
    }
  }

  private static void check(String device, DType dtype, int length) {
    Random random = new Random(length);
    Cell signal = Cell.of(dtype, Shape.of(LANES, length), i -> random.nextGaussian());
    Expr rfft = call("tensor_rfft", T);
    List<Expr> exprs =
        device.contains("opencl")
            ? List.of(rfft)
            : List.of(rfft, call("tensor_irfft", rfft, length));
    List<List<Cell>> results =
        Runs.run(TestDevices.context(device), Options.DEFAULT, exprs, List.of(signal, signal));
    Cell spectrum = results.get(0).get(1);
    int count = length / 2 + 1;
    assertThat(spectrum.type().shape()).isEqualTo(Shape.of(LANES, count, 2));
    // For numbers near 1, the worst error grows with the passes. SciPy reaches half of this.
    double error =
        3
            * Math.log(length)
            / Math.log(2)
            * (dtype == DType.FLOAT32 ? Math.ulp(1f) : Math.ulp(1.0));
    for (int k :
        IntStream.concat(IntStream.of(0, count / 2, count - 1), random.ints(FREQUENCIES, 0, count))
            .toArray()) {
      int lane = random.nextInt(LANES);
      for (int part = 0; part < 2; part++) {
        double expected = definition(signal, lane, k, part);
        assertThat(Math.abs(spectrum.get(2 * (lane * count + k) + part) - expected))
            .as("the error at frequency %s of %s", k, signal.type())
            .isLessThan(error * Math.sqrt(length) / 2);
      }
    }
    for (List<Cell> restored : results.subList(1, results.size())) {
      assertThat(restored.get(1).type()).isEqualTo(signal.type());
      assertThat(
              IntStream.range(0, LANES * length)
                  .mapToDouble(i -> Math.abs(restored.get(1).get(i) - signal.get(i)))
                  .max()
                  .orElseThrow())
          .as("the error of %s, there and back", signal.type())
          .isLessThan(error);
    }
  }

  private static double definition(Cell signal, int lane, int k, int part) {
    int length = signal.type().shape().length(1);
    return IntStream.range(0, length)
        .mapToDouble(
            j -> {
              double angle = -2 * Math.PI * Math.IEEEremainder((double) j * k, length) / length;
              return signal.get(lane * length + j)
                  * (part == 0 ? Math.cos(angle) : Math.sin(angle));
            })
        .sum();
  }
}
