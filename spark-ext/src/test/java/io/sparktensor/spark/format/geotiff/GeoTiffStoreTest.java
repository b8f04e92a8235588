package io.sparktensor.spark.format.geotiff;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.bytes.HeapSource;
import io.sparktensor.gpu.image.Images;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.spark.format.ArrayFuzzTest;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.store.ArrayStore;
import io.sparktensor.spark.format.store.ChunkedArray;
import io.sparktensor.spark.format.store.Decoding;
import io.sparktensor.spark.format.store.Elements;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** The Python tests compare with rasterio and tifffile. */
class GeoTiffStoreTest {
  private static final int ROUNDS = Integer.getInteger("fuzz.rounds", 3000);
  private static final ThreadMXBean THREADS = (ThreadMXBean) ManagementFactory.getThreadMXBean();

  private static final int WIDTH = 256;
  private static final int HEIGHT = 257;
  private static final int BITS = 258;
  private static final int COMPRESSION = 259;
  private static final int DESCRIPTION = 270;
  private static final int STARTS = 273;
  private static final int BANDS = 277;
  private static final int ROWS_PER_STRIP = 278;
  private static final int LENGTHS = 279;
  private static final int PACKBITS = 32773;

  /** Where the samples start, behind the tags. */
  private static final int DATA = 450;

  private static final long[] TILE = {512, 512, 1};

  /** A header, and behind it bytes that tell their position. */
  private static final class Scene implements ByteSource {
    private final byte[] header;
    private long bytesRead;

    Scene(byte[] header) {
      this.header = header;
    }

    static byte at(long position) {
      return (byte) (position % 251);
    }

    @Override
    public long size() {
      return 1L << 40;
    }

    @Override
    public void read(long position, ByteBuffer target) {
      bytesRead += target.remaining();
      for (long next = position; target.hasRemaining(); next++) {
        target.put(next < header.length ? header[(int) next] : at(next));
      }
    }

    @Override
    public long shortestRead() {
      return 512;
    }
  }

  @Test
  void oneHugeStripIsReadInPieces() throws IOException {
    int side = 200_000;
    for (int bits : new int[] {8, 4}) {
      Scene scene = new Scene(tiff(page(side, side, bits), 0, DATA));
      try (ChunkedArray array = open(scene)) {
        int[] chunk = array.chunkType().shape().toInts();
        byte[] samples = new byte[array.chunkType().bytes()];
        long[] position = {side / chunk[0] - 1, side / chunk[1] - 1, 0};
        array.read(position, samples);
        long last = ((position[0] + 1) * chunk[0] - 1) * side + (position[1] + 1) * chunk[1] - 1;
        assertThat(samples[samples.length - 1])
            .isEqualTo((byte) (Scene.at(DATA + last * bits / 8) & ((1 << bits) - 1)));
        assertThat(scene.bytesRead).isLessThan(5 << 20);
      }
    }
  }

  @Test
  void aHugeCompressedStripIsRefusedAsSound() {
    Map<Integer, Object> page = page(200_000, 200_000, 8);
    page.put(COMPRESSION, new int[] {PACKBITS});
    assertThatThrownBy(() -> open(new Scene(tiff(page, 0, DATA))))
        .hasMessageContaining("[200000, 200000, 1]")
        .isInstanceOfSatisfying(
            TensorException.class, error -> assertThat(UnsupportedFile.caused(error)).isTrue());
  }

  @Test
  void theImageReaderPointsToTile() {
    byte[] header = tiff(page(200_000, 200_000, 8), 0, DATA);
    assertThatThrownBy(() -> Images.decode(header, ImageMode.RGB))
        .hasMessageContaining("option tile");
    assertThatThrownBy(() -> Images.bytesOf(new Scene(header))).hasMessageContaining("option tile");
    Map<Integer, Object> page = page(2, 2, 8);
    page.put(BANDS, new int[] {5});
    assertThatThrownBy(() -> Images.decode(tiff(page, 0, DATA + 20), ImageMode.RGB))
        .hasMessageContaining("option tile");
  }

  @Test
  void lostPagesAreAnError() {
    assertThatThrownBy(() -> readAll(tiff(page(4, 4, 8), 5000, DATA + 16)))
        .hasMessageContaining("page 1: the TIFF image ends early");
    assertThatThrownBy(() -> readAll(tiff(page(4, 4, 8), 8, DATA + 16)))
        .hasMessageContaining("circle");
    assertThatThrownBy(() -> readAll(tiff(stack(), 0, DATA + 40)))
        .hasMessageContaining("a stack of 3 pages, but holds 2");
  }

  @Test
  void aCutStripIsNamed() {
    byte[] file = tiff(located(), 0, DATA + 20);
    file[DATA] = 15; // The next 16 bytes are as they stand.
    assertThatThrownBy(() -> readAll(file))
        .hasMessageContaining("chunk [1, 0, 0]: the TIFF image ends early");
  }

  @Test
  @Timeout(value = 60, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
  void damageGivesOnlyClearErrors() throws IOException {
    byte[] packed = tiff(located(), 0, DATA + 34);
    packed[DATA] = 15;
    packed[DATA + 17] = 15;
    List<byte[]> files = List.of(packed, tiff(stack(), 0, DATA + 48));
    for (byte[] file : files) {
      readAll(file);
    }
    Random random = new Random(0);
    for (int round = 0; round < ROUNDS; round++) {
      byte[] file = ArrayFuzzTest.mutated(files.get(round % files.size()), random);
      long before = THREADS.getCurrentThreadAllocatedBytes();
      try {
        readAll(file);
      } catch (TensorException refused) {
        assertThat(refused.getMessage()).isNotBlank();
      }
      assertThat(THREADS.getCurrentThreadAllocatedBytes() - before)
          .as("bytes allocated in round %s", round)
          .isLessThan(64 << 20);
    }
  }

  private static ChunkedArray open(ByteSource file) throws IOException {
    return requireNonNull(new GeoTiffStore(file).find("")).opener().open(TILE);
  }

  /** Reads the first chunks of each page. A changed size may be valid, so large ones are left. */
  private static void readAll(byte[] file) throws IOException {
    ArrayStore store = new GeoTiffStore(new HeapSource(file));
    for (String name : store.names()) {
      ArrayStore.Entry entry = Decoding.of(requireNonNull(store.find(name)));
      if (requireNonNull(entry.header().chunks()).stream().anyMatch(length -> length > 100)) {
        continue;
      }
      try (ChunkedArray array = entry.opener().open(TILE)) {
        long rows = Math.min(entry.header().shape().get(0), 100);
        byte[] chunk = new byte[array.chunkType().bytes()];
        for (long down = 0; down * array.chunkType().shape().length(0) < rows; down++) {
          array.read(new long[] {down, 0, 0}, chunk);
        }
      }
    }
  }

  private static Map<Integer, Object> page(int width, int height, int bits) {
    return new TreeMap<>(
        Map.of(
            WIDTH, new int[] {width},
            HEIGHT, new int[] {height},
            BITS, new int[] {bits},
            STARTS, new int[] {DATA}));
  }

  private static Map<Integer, Object> stack() {
    Map<Integer, Object> page = page(4, 4, 8);
    page.put(DESCRIPTION, "ImageJ=1.54\nimages=3\n");
    return page;
  }

  /** Two bands in two strips, with GeoTIFF's and GDAL's tags. */
  private static Map<Integer, Object> located() {
    Map<Integer, Object> page = page(4, 4, 8);
    page.put(BANDS, new int[] {2});
    page.put(COMPRESSION, new int[] {PACKBITS});
    page.put(ROWS_PER_STRIP, new int[] {2});
    page.put(STARTS, new int[] {DATA, DATA + 17});
    page.put(LENGTHS, new int[] {17, 17});
    page.put(33550, new int[] {10, 10, 0});
    page.put(33922, new int[] {0, 0, 0, 500, 700, 0});
    page.put(34735, new int[] {1, 1, 0, 3, 1025, 0, 1, 2, 1026, 34737, 4, 0, 3078, 34736, 1, 0});
    page.put(34736, new int[] {45});
    page.put(34737, "own|");
    page.put(42112, "<Item name=\"SCALE\" sample=\"1\" role=\"scale\">0.5</Item>");
    page.put(42113, "255");
    return page;
  }

  /** Returns a file of one page's tags, each a text or numbers, and then zeros. */
  private static byte[] tiff(Map<Integer, Object> tags, int nextPage, int size) {
    byte[] bytes = new byte[size];
    ByteBuffer file = Elements.wrap(bytes);
    file.put((byte) 'I').put((byte) 'I').putShort((short) 42).putInt(8);
    file.putShort((short) tags.size());
    int free = file.position() + 12 * tags.size() + Integer.BYTES;
    for (Map.Entry<Integer, Object> tag : tags.entrySet()) {
      file.putShort(tag.getKey().shortValue());
      byte[] values;
      if (tag.getValue() instanceof int[] numbers) {
        values = new byte[numbers.length * Integer.BYTES];
        Elements.wrap(values).asIntBuffer().put(numbers);
        file.putShort((short) 4).putInt(numbers.length);
      } else {
        values = (tag.getValue() + "\0").getBytes(StandardCharsets.UTF_8);
        file.putShort((short) 2).putInt(values.length);
      }
      if (values.length <= Integer.BYTES) {
        file.put(Arrays.copyOf(values, Integer.BYTES));
      } else {
        file.putInt(free).put(free, values);
        free += values.length;
      }
    }
    file.putInt(nextPage);
    return bytes;
  }
}
