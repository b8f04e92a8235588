package io.sparktensor.gpu.image;

import static io.sparktensor.kernels.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.runtime.Evaluator;
import io.sparktensor.gpu.runtime.Metric;
import io.sparktensor.gpu.runtime.Options;
import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Jpegs;
import io.sparktensor.gpu.testing.Jpegs.Sampling;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.Expr;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** The kernels beside the host's libjpeg. {@code -Djpeg.device=gpu} runs them on a real GPU. */
class DeviceJpegTest {
  private static final int ROUNDS = Integer.getInteger("fuzz.rounds", 150);
  private static final Expr DECODE = call("tensor_decode_image", Runs.T);

  private final Context device =
      TestDevices.context(System.getProperty("jpeg.device", Devices.OPENCL_AS_GPU));
  private final Map<Metric, Long> counts = new EnumMap<>(Metric.class);

  @AfterEach
  void nothingLeaks() {
    assertThat(Devices.leasedBytes()).isZero();
  }

  private List<Cell> run(Context context, Expr expr, List<byte[]> files) {
    counts.clear();
    Evaluator evaluator =
        new Evaluator(
            context,
            List.of(Runs.formula(expr)),
            Options.DEFAULT,
            (metric, amount) -> counts.merge(metric, amount, Long::sum));
    try (Batch batch = Runs.batch(context, files.stream().map(Jpegs::cell).toList());
        TensorColumn column = evaluator.evaluate(batch).get(0)) {
      return IntStream.range(0, files.size()).mapToObj(row -> Cell.read(column, row)).toList();
    }
  }

  private void assertAsOnHost(Expr expr, List<byte[]> files) {
    List<Cell> expected = run(Devices.select("jvm"), expr, files);
    List<Cell> actual = run(device, expr, files);
    for (int row = 0; row < files.size(); row++) {
      assertThat(actual.get(row)).as("row %s", row).isEqualTo(expected.get(row));
    }
  }

  private void assertAllOnDevice(Expr expr, List<byte[]> files) {
    assertAsOnHost(expr, files);
    assertThat(counts.get(Metric.IMAGES_ON_GPU)).isEqualTo(files.size());
  }

  @Test
  void everySamplingAtEveryEdgeInOneBatch() {
    List<byte[]> files = new ArrayList<>();
    int[] sides = {1, 2, 3, 4, 5, 8, 15, 16, 17, 33, 67};
    for (Sampling sampling : Jpegs.USUAL) {
      for (int width : sides) {
        for (int height : sides) {
          files.add(
              Jpegs.of(width, height, sampling, (width + height) % 4, 30 + files.size() % 71, 200));
        }
      }
    }
    assertAllOnDevice(DECODE, files);
  }

  @ParameterizedTest
  @ValueSource(strings = {"RGB", "L", "RGBA", "unchanged"})
  void everyModeAndOrientation(String mode) {
    List<byte[]> files = new ArrayList<>();
    for (int orientation = 0; orientation <= 9; orientation++) {
      for (Sampling sampling : Jpegs.USUAL) {
        files.add(Jpegs.turned(Jpegs.of(37, 22, sampling, 0, 90, 40), orientation));
      }
    }
    assertAllOnDevice(call("tensor_decode_image", Runs.T, mode), files);
  }

  /**
   * Flat colour repeats its bits, and the finest noise ends no block early, so neither falls into
   * step.
   */
  @Test
  void streamsOfSeveralWorkGroups() {
    assertAllOnDevice(
        DECODE,
        List.of(
            Jpegs.of(1100, 800, Sampling.QUARTER, 0, 95, 30),
            Jpegs.of(1100, 800, Sampling.HALF, 700, 95, 30),
            Jpegs.of(600, 400, Sampling.FULL, 1, 90, 30),
            Jpegs.of(320, 240, Sampling.FULL, 0, 100, 255),
            Jpegs.of(2500, 1800, Sampling.FULL, 0, 75, 0)));
  }

  @Test
  void otherFilesShareTheBatchAndAreCounted() {
    List<byte[]> files =
        new ArrayList<>(Samples.images().stream().map(Samples.FILES::get).toList());
    files.add(3, null);
    files.add(Jpegs.of(20, 20, Sampling.UNUSUAL, 0, 80, 20));
    for (String mode : List.of("RGB", "unchanged")) {
      assertAsOnHost(
          call("try_tensor", call("tensor_flip", call("tensor_decode_image", Runs.T, mode))),
          files);
      assertThat(counts.get(Metric.IMAGES_ON_GPU)).isPositive();
      assertThat(counts.get(Metric.IMAGES_ON_GPU) + counts.get(Metric.IMAGES_ON_HOST))
          .isEqualTo(files.size() - 1);
    }
  }

  @Test
  void pixelsStayOnTheDeviceForTheNextStep() {
    byte[] file = Jpegs.of(400, 300, Sampling.QUARTER, 0, 75, 10);
    assertAllOnDevice(call("tensor_max", DECODE), List.of(file, file));
    assertThat(counts.get(Metric.UPLOAD_BYTES)).isLessThan(3L * file.length);
    assertThat(counts.get(Metric.DOWNLOAD_BYTES)).isLessThan(100);
  }

  @Test
  void aDamagedFileGetsTheHostsPixelsOrNullAndSparesItsNeighbours() {
    Random random = new Random(3);
    List<byte[]> files = new ArrayList<>();
    for (Sampling sampling : Jpegs.USUAL) {
      for (int restarts : new int[] {0, 5}) {
        byte[] original = Jpegs.of(72, 56, sampling, restarts, 85, 60);
        IntStream.range(0, ROUNDS)
            .forEach(
                round -> files.add(round % 10 == 0 ? original : Jpegs.mutated(original, random)));
      }
    }
    assertAsOnHost(call("try_tensor", DECODE), files);
    assertThat(counts.get(Metric.IMAGES_ON_GPU))
        .isBetween(files.size() / 10L, files.size() * 3L / 4);
    assertThat(counts.get(Metric.IMAGES_ON_GPU) + counts.get(Metric.IMAGES_ON_HOST))
        .isEqualTo(files.size());
  }

  @Test
  void aDamagedStreamGivesTheHostsError() {
    byte[] sound = Jpegs.of(72, 56, Sampling.QUARTER, 0, 85, 60);
    byte[] cut = ByteBuffer.allocate(1202).put(sound, 0, 1200).putShort((short) 0xffd9).array();
    byte[] padded =
        ByteBuffer.allocate(sound.length + 9)
            .put(sound, 0, sound.length - 2)
            .putShort(sound.length + 7, (short) 0xffd9)
            .array();
    List<byte[]> files = List.of(sound, padded, cut, sound);
    Expr flipped = call("tensor_flip", DECODE);
    String expected = catchThrowable(() -> run(Devices.select("jvm"), flipped, files)).getMessage();
    assertThat(expected).startsWith("tensor_decode_image: the JPEG image is damaged");
    assertThatThrownBy(() -> run(device, flipped, files)).hasMessage(expected);
    assertAsOnHost(flipped, files.subList(0, 2));
    assertThat(counts)
        .containsEntry(Metric.IMAGES_ON_GPU, 1L)
        .containsEntry(Metric.IMAGES_ON_HOST, 1L);
  }
}
