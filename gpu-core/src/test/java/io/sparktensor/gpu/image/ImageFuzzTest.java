package io.sparktensor.gpu.image;

import static org.assertj.core.api.Assertions.assertThat;

import com.sun.management.ThreadMXBean;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageMode;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.CRC32;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class ImageFuzzTest {
  private static final int ROUNDS = Integer.getInteger("fuzz.rounds", 60);

  /** A changed size may be a valid one, so the limit is lowered to tell giant from allowed. */
  private static final ImageLimits LIMITS = new ImageLimits(1 << 16, 1 << 24);

  private static final long MAX_ALLOCATED_BYTES = 64 << 20;
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  static List<String> images() {
    return Samples.images();
  }

  @ParameterizedTest
  @MethodSource("images")
  @Timeout(value = 20, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void damageGivesOnlyClearErrors(String name) {
    List<ImageMode> modes = List.of(ImageMode.values());
    Random random = new Random(name.hashCode());
    for (int round = 0; round < ROUNDS; round++) {
      byte[] file = mutated(Samples.FILES.get(name), random);
      long before = THREADS.getCurrentThreadAllocatedBytes();
      try {
        Images.decode(file, modes.get(round % modes.size()), LIMITS);
      } catch (TensorException refused) {
        assertThat(refused.getMessage()).isNotBlank();
      }
      assertThat(THREADS.getCurrentThreadAllocatedBytes() - before)
          .as("bytes allocated for %s in round %s", name, round)
          .isLessThan(MAX_ALLOCATED_BYTES);
    }
  }

  private static byte[] mutated(byte[] original, Random random) {
    byte[] file = original.clone();
    for (int changes = 1 + random.nextInt(3); changes > 0; changes--) {
      int at = random.nextInt(random.nextBoolean() ? file.length : Math.min(file.length, 200));
      int value = new int[] {0, 0x7f, 0xff, random.nextInt(), file[at] + 1}[random.nextInt(5)];
      Arrays.fill(file, at, Math.min(file.length, at + (1 << random.nextInt(3))), (byte) value);
    }
    if (ImageFormat.of(file) == ImageFormat.PNG) {
      repairChecksums(file);
    }
    return file;
  }

  /** Otherwise hardly any change would get past them. */
  private static void repairChecksums(byte[] file) {
    ByteBuffer png = ByteBuffer.wrap(file);
    for (int at = 8; at <= png.limit() - 12; at += png.getInt(at) + 12) {
      int length = png.getInt(at);
      if (length < 0 || length > png.limit() - 12 - at) {
        return;
      }
      CRC32 checksum = new CRC32();
      checksum.update(file, at + 4, length + 4);
      png.putInt(at + 8 + length, (int) checksum.getValue());
    }
  }
}
