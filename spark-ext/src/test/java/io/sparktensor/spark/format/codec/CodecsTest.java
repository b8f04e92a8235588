package io.sparktensor.spark.format.codec;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.github.luben.zstd.Zstd;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.ArrayFuzzTest;
import io.sparktensor.spark.format.store.Elements;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.zip.DeflaterOutputStream;
import java.util.zip.GZIPOutputStream;
import net.jpountz.lz4.LZ4Factory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.xerial.snappy.Snappy;

/** What numcodecs itself writes is compared in test_zarr_stores.py. */
class CodecsTest {
  private static final int WIDTH = 4;
  private static final int BLOCK_BYTES = 1024;
  private static final byte[] PLAIN = new byte[2 * BLOCK_BYTES + 8 * WIDTH + 3];

  static {
    Random random = new Random(1);
    for (int i = 0; i < PLAIN.length; i++) {
      PLAIN[i] = (byte) (i % WIDTH == 0 ? random.nextInt() : i / 100);
    }
  }

  static List<Arguments> samples() throws IOException {
    List<Arguments> samples = new ArrayList<>();
    for (BlockFormat format : BlockFormat.values()) {
      samples.add(Arguments.of(format.name(), format, compressed(format, PLAIN)));
    }
    List<String> numbered = List.of("BLOSCLZ", "LZ4", "SNAPPY", "ZLIB", "ZSTD");
    for (String name : numbered) {
      for (int flags : new int[] {0x01, 0x14}) {
        byte[] packed = blosc(BlockFormat.valueOf(name), numbered.indexOf(name) << 5 | flags);
        samples.add(Arguments.of("Blosc %s %s".formatted(name, flags), Codecs.BLOSC, packed));
      }
    }
    return samples;
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("samples")
  void unpacksOnlyWhatIsWholeAndFits(String name, Codec codec, byte[] packed) {
    byte[] padded = new byte[packed.length + 8];
    System.arraycopy(packed, 0, padded, 3, packed.length);
    byte[] target = new byte[PLAIN.length];
    assertThat(codec.decode(padded, 3, packed.length, target)).as(name).isEqualTo(PLAIN.length);
    assertThat(target).isEqualTo(PLAIN);
    assertThatThrownBy(() -> codec.decode(packed, 0, packed.length, new byte[PLAIN.length - 1]))
        .isInstanceOf(TensorException.class);
    assertThatThrownBy(() -> codec.decode(packed, 0, packed.length - 1, target))
        .isInstanceOf(TensorException.class);
  }

  @ParameterizedTest(name = "{0}")
  @MethodSource("samples")
  void mutationsGiveClearErrorsOnly(String name, Codec codec, byte[] packed) {
    Random random = new Random(name.hashCode());
    byte[] target = new byte[PLAIN.length];
    int refused = 0;
    for (int trial = 0; trial < Integer.getInteger("fuzz.rounds", 1000); trial++) {
      byte[] damaged = ArrayFuzzTest.mutated(packed, random);
      try {
        assertThat(codec.decode(damaged, 0, damaged.length, target)).isBetween(0, target.length);
      } catch (TensorException e) {
        refused++;
      }
    }
    assertThat(refused).isPositive();
  }

  @Test
  void undoesBothShufflesAtEveryWidthAndLength() {
    Random random = new Random(2);
    for (int width = 1; width <= 17; width++) {
      for (int length = 0; length < 26 * width; length++) {
        byte[] plain = new byte[length];
        random.nextBytes(plain);
        byte[] target = new byte[length];
        Codecs.unshuffle(width).decode(shuffled(plain, width, Byte.SIZE), 0, length, target);
        assertThat(target).isEqualTo(plain);
        if (length / width % Byte.SIZE == 0) {
          target = new byte[length];
          Shuffle.undoBits(width, shuffled(plain, width, 1), length, target, 0);
          assertThat(target).isEqualTo(plain);
        }
      }
    }
  }

  /** Moves one bit at a time into planes that are {@code depth} bits deep. */
  private static byte[] shuffled(byte[] plain, int width, int depth) {
    int count = plain.length / width;
    int bits = width * Byte.SIZE;
    byte[] planes = plain.clone();
    Arrays.fill(planes, 0, count * width, (byte) 0);
    for (int from = 0; from < count * bits; from++) {
      int to = (from % bits / depth * count + from / bits) * depth + from % depth;
      planes[to / 8] |= (byte) ((plain[from / 8] >> (from % 8) & 1) << (to % 8));
    }
    return planes;
  }

  private static byte[] blosc(BlockFormat format, int flags) throws IOException {
    byte[] bytes = new byte[2 * PLAIN.length];
    ByteBuffer out = Elements.wrap(bytes);
    out.put(new byte[] {2, 1, (byte) flags, WIDTH}).putInt(PLAIN.length).putInt(BLOCK_BYTES);
    out.position(16 + 3 * Integer.BYTES);
    for (int block = 0; block < 3; block++) {
      out.putInt(16 + block * Integer.BYTES, out.position());
      int end = Math.min(PLAIN.length, (block + 1) * BLOCK_BYTES);
      byte[] plain = Arrays.copyOfRange(PLAIN, block * BLOCK_BYTES, end);
      byte[] planes = shuffled(plain, WIDTH, (flags & 1) == 0 ? 1 : Byte.SIZE);
      int size = (flags & 0x10) == 0 && block < 2 ? BLOCK_BYTES / WIDTH : planes.length;
      for (int start = 0; start < planes.length; start += size) {
        byte[] stream = Arrays.copyOfRange(planes, start, start + size);
        byte[] packed = compressed(format, stream);
        out.putInt(Math.min(packed.length, size)).put(packed.length < size ? packed : stream);
      }
    }
    out.putInt(12, out.position());
    return Arrays.copyOf(bytes, out.position());
  }

  private static byte[] compressed(BlockFormat format, byte[] plain) throws IOException {
    return switch (format) {
      case BLOSCLZ -> runs(plain);
      case LZ4 -> LZ4Factory.safeInstance().fastCompressor().compress(plain);
      case SNAPPY -> Snappy.compress(plain);
      case ZSTD -> Zstd.compress(plain);
      case GZIP, ZLIB -> {
        ByteArrayOutputStream bytes = new ByteArrayOutputStream();
        try (OutputStream stream =
            format == BlockFormat.GZIP
                ? new GZIPOutputStream(bytes)
                : new DeflaterOutputStream(bytes)) {
          stream.write(plain);
        }
        yield bytes.toByteArray();
      }
    };
  }

  /** BloscLZ whose only copies repeat the byte before. */
  private static byte[] runs(byte[] plain) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (int i = 0; i < plain.length; ) {
      byte value = plain[i++];
      out.writeBytes(new byte[] {0, value});
      int run = 0;
      while (run < 200 && i + run < plain.length - 1 && plain[i + run] == value) {
        run++;
      }
      if (run >= 9) {
        out.writeBytes(new byte[] {(byte) (7 << 5), (byte) (run - 9), 0});
        i += run;
      }
    }
    return out.toByteArray();
  }
}
