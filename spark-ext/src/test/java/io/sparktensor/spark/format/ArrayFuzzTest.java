package io.sparktensor.spark.format;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.Map;
import java.util.Random;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Damaged files of arrays give a TensorException or some arrays, and take little memory. */
public class ArrayFuzzTest {
  private static final int TRIALS = 4000;
  private static final byte[] LIKELY =
      "0123456789-,()[]{}'\": e.TF<>|\0".getBytes(StandardCharsets.US_ASCII);

  static Stream<byte[]> samples() throws IOException {
    byte[] plain = NumpyFiles.npy("<i4", false, NumpyFiles.noise(48), 3, 4);
    byte[] fortran = NumpyFiles.npy(">f8", true, NumpyFiles.noise(96), 2, 3, 2);
    String header =
        "{"
            + SafetensorsTest.array("a", "F32", "2, 3", "0, 24")
            + ", "
            + SafetensorsTest.array("b", "BF16", "4", "24, 32")
            + "}";
    return Stream.of(
        plain,
        fortran,
        NumpyFiles.npz(false, Map.of("a.npy", plain, "b.npy", fortran)),
        NumpyFiles.npz(true, Map.of("a.npy", plain, "b.npy", fortran)),
        SafetensorsTest.file(header, 32));
  }

  @ParameterizedTest(name = "sample {index}")
  @MethodSource("samples")
  void mutationsGiveClearErrorsOnly(byte[] sample) throws IOException {
    assertThat(MemorySource.readAll(sample)).isNotEmpty();
    ThreadMXBean thread = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    Random random = new Random(sample.length);
    int refused = 0;
    for (int trial = 0; trial < TRIALS; trial++) {
      byte[] file = mutated(sample, random);
      long before = thread.getCurrentThreadAllocatedBytes();
      try {
        MemorySource.readAll(file);
      } catch (TensorException e) {
        assertThat(e.getMessage()).as("trial %s", trial).isNotBlank().hasSizeLessThan(1000);
        refused++;
      }
      assertThat(thread.getCurrentThreadAllocatedBytes() - before)
          .as("trial %s", trial)
          .isLessThan(16 << 20);
    }
    assertThat(refused).isGreaterThan(TRIALS / 2);
  }

  public static byte[] mutated(byte[] sample, Random random) {
    byte[] file =
        Arrays.copyOf(
            sample, random.nextInt(8) == 0 ? 1 + random.nextInt(sample.length + 8) : sample.length);
    for (int edits = 1 + random.nextInt(4); edits > 0; edits--) {
      int at = random.nextInt(file.length);
      int end = Math.min(at + 1 + random.nextInt(8), file.length);
      switch (random.nextInt(4)) {
        case 0 -> file[at] = (byte) random.nextInt();
        case 1 -> file[at] = LIKELY[random.nextInt(LIKELY.length)];
        case 2 -> Arrays.fill(file, at, end, (byte) (random.nextBoolean() ? 0xFF : '9'));
        default ->
            System.arraycopy(
                file, random.nextInt(file.length - (end - at) + 1), file, at, end - at);
      }
    }
    return file;
  }
}
