package io.sparktensor.spark.format;

import static io.sparktensor.spark.format.NumpyFiles.noise;
import static io.sparktensor.spark.format.NumpyFiles.npy;
import static io.sparktensor.spark.format.NumpyFiles.npz;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.npy.ArrayRows;
import io.sparktensor.gpu.npy.StoredArray;
import io.sparktensor.kernels.TensorException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class ArrayFileTest {
  @TempDir Path scratch;

  @Test
  void everyLayoutGivesRowMajorLittleEndianRows() throws IOException {
    Random random = new Random(1);
    for (int trial = 0; trial < 600; trial++) {
      int[] shape = random.ints(random.nextInt(5), trial % 10 == 0 ? 0 : 1, 7).toArray();
      if (shape.length > 0 && random.nextBoolean()) {
        shape[0] = random.nextInt(700);
      }
      int width = 1 << random.nextInt(4);
      String descr = (random.nextBoolean() ? "<u" : ">u") + width;
      byte[] values = noise(Arrays.stream(shape).reduce(width, (a, b) -> a * b));
      byte[] file = npy(descr, random.nextInt(3) > 0, values, shape);
      if (random.nextBoolean()) {
        file = npz(random.nextBoolean(), Map.of("a.npy", file));
      }
      long batchBytes = 1L + random.nextInt(values.length + 10);

      byte[] read = read(new Counted(file), random.nextInt(4) > 0, batchBytes);

      assertThat(Arrays.mismatch(read, values)).as("trial %s", trial).isEqualTo(-1);
    }
    assertThat(scratch).isEmptyDirectory();
  }

  @ParameterizedTest
  @CsvSource({
    // Rows, elements in a row, batch bytes, deflated.
    "40, 30000, 500000, false", // Short runs; several tiles to regroup.
    "40, 30000, 500000, true",
    "600000, 2, 8000000, false", // A run is longer than a tile.
    "1100000, 2, 100000, true", // A line is longer than a tile.
  })
  void fortranOrderReadsEachByteAtMostTwiceInLongReads(
      int rows, int elements, int batchBytes, boolean deflated) throws IOException {
    byte[] values = noise(rows * elements * 8);
    byte[] array = npy("<f8", true, values, rows, 2, elements / 2);
    Counted file = new Counted(deflated ? npz(true, Map.of("a.npy", array)) : array);

    assertThat(Arrays.mismatch(read(file, true, batchBytes), values)).isEqualTo(-1);
    assertThat(file.bytesRead).isLessThan(2 * file.size());
    assertThat(file.reads).isLessThan(file.size() / 10_000);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "{'descr':'<i2','fortran_order':False,'shape':(2,3)}",
        "{\"shape\": (2, 3,), \"fortran_order\": False, \"descr\": \"<i2\"}",
        "{u'descr': u'=i2', u'fortran_order': False, u'shape': (2L, 3L), }   \0\0",
      })
  void readsHeadersAsOtherWritersSpellThem(String header) throws IOException {
    assertThat(read(npy(header, noise(12)))).isEqualTo(noise(12));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = ';',
      quoteCharacter = '"',
      textBlock =
          """
          '|O';            (2, 3);          pickled
          '<c8';           (2, 3);          complex
          '<U3';           (1,);            text
          '<M8[ns]';       (1,);            date
          '<V2';           (2, 3);          bfloat16
          '<f16';          (1,);            dtype '<f16'
          [('x', '<i2')];  (6,);            structured
          '<i2';           (2, 4);          16 bytes of data (int16 [2, 4]), but only 12 follow
          '<i2';           (2, 2);          8 bytes of data (int16 [2, 2]), but 12 follow
          '<i2';           (-2, -3);        impossible length, -2
          '<i2';           (18446744073709551622,);  impossible length
          '<i2';           (4294967296, 4294967296); 36893488147419103232 bytes
          '<i2';           (6, 1, 1, 1, 1, 1, 1, 1, 1, 1); 9 axes
          '<i2';           [2, 3];          malformed
          __import__('os'); (2, 3);         malformed
          """)
  void refusesHeaders(String descr, String shape, String cause) {
    String header = "{'descr': %s, 'fortran_order': False, 'shape': %s}".formatted(descr, shape);
    assertRefused(npy(header, noise(12)), cause);
  }

  @Test
  void refusesWhatIsPastALimit() {
    String empty = "{'descr': '<f4', 'fortran_order': False, 'shape': (1000000000000, 0)}";
    assertRefused(npy(empty, new byte[0]), "1000000000000 empty rows");
    byte[] file = npy("<u1", false, noise(4), 4);
    file[6] = 2;
    assertRefused(file, "past the limit of 1048576");
    file[6] = 4;
    assertRefused(file, "version 4.0");
  }

  @Test
  void refusesADeflatedSizeThatCannotBeTrueBeforeReadingIt() throws IOException {
    String header = "{'descr': '|u1', 'fortran_order': False, 'shape': (1, 2000000000)}";
    byte[] member = npy(header, new byte[0]);
    ByteBuffer file = ByteBuffer.wrap(npz(true, Map.of("a.npy", member)));
    file.order(ByteOrder.LITTLE_ENDIAN);
    int directory = file.getInt(file.limit() - 6);
    file.putInt(directory + 24, member.length + 2_000_000_000);

    assertRefused(file.array(), "compressed bytes cannot hold");
  }

  @Test
  void skipsFoldersInAnArchiveButRefusesOtherMembers() throws IOException {
    byte[] array = npy("<u1", false, noise(4), 4);
    Map<String, byte[]> zipped =
        Map.of("x/", new byte[0], "x/a.npy", array, "__MACOSX/x/._a.npy", noise(9));
    assertThat(read(npz(true, zipped))).isEqualTo(noise(4));
    assertThat(read(npz(true, Map.of()))).isEmpty();
    assertRefused(npz(false, Map.of("a.npy", array, "data.pkl", noise(9))), "not a .npy array");
  }

  @Test
  void everyTruncationIsRefused() throws IOException {
    byte[] array = npy("<i4", false, noise(48), 3, 4);
    for (byte[] file : List.of(array, npz(true, Map.of("a.npy", array)))) {
      for (int length = 0; length < file.length; length++) {
        assertRefused(
            Arrays.copyOf(file, length),
            length < (file[0] == 'P' ? 4 : 6) ? "not a .npy" : "cut short");
      }
    }
  }

  @Test
  void aDamagedArchiveIsRefusedOrReadsTrue() throws IOException {
    byte[] values = noise(48);
    Random random = new Random(2);
    int refused = 0;
    for (int trial = 0; trial < 4000; trial++) {
      byte[] first = npy("<i4", trial % 4 < 2, Arrays.copyOf(values, 24), 3, 2);
      byte[] second = npy("|u1", false, Arrays.copyOfRange(values, 24, 48), 24);
      byte[] file = npz(trial % 2 == 0, Map.of("a.npy", first, "b.npy", second));
      file[random.nextInt(file.length)] ^= (byte) (1 + random.nextInt(255));
      try {
        assertThat(read(file)).as("trial %s", trial).isEqualTo(values);
      } catch (TensorException e) {
        refused++;
      }
    }
    assertThat(refused).isGreaterThan(2000);
  }

  @Test
  void aFailingFileSystemIsNotCalledDamage() throws IOException {
    IOException failure = new IOException("the disk is gone");
    Counted file =
        new Counted(npz(false, Map.of("a.npy", npy("<u1", false, noise(4), 4)))) {
          @Override
          public void read(long position, ByteBuffer target) throws IOException {
            if (target.remaining() > 8) {
              throw failure;
            }
            super.read(position, target);
          }
        };
    assertThatThrownBy(() -> read(file, true, 1)).isSameAs(failure);
  }

  private void assertRefused(byte[] file, String cause) {
    assertThatThrownBy(() -> read(file))
        .isInstanceOf(TensorException.class)
        .hasMessageContaining(cause);
  }

  private byte[] read(byte[] file) throws IOException {
    return read(new Counted(file), true, 20);
  }

  private byte[] read(ByteSource source, boolean split, long batchBytes) throws IOException {
    ByteArrayOutputStream all = new ByteArrayOutputStream();
    try (ArrayFile file = ArrayFile.open(source, "test")) {
      for (ArrayFile.Entry entry : file.entries()) {
        try (StoredArray array = entry.opener().open();
            ArrayRows rows = new ArrayRows(array, split, batchBytes, () -> scratch)) {
          for (long first = 0; first < rows.count(); first += rows.batchRows()) {
            int count = (int) Math.min(rows.batchRows(), rows.count() - first);
            byte[] batch = new byte[count * rows.type().bytes()];
            rows.read(first, count, ByteBuffer.wrap(batch));
            all.writeBytes(batch);
          }
          array.source().verify();
        }
      }
    }
    return all.toByteArray();
  }

  /** A file in memory that counts what is asked of it. */
  private static class Counted implements ByteSource {
    private final byte[] bytes;
    long bytesRead;
    long reads;

    Counted(byte[] bytes) {
      this.bytes = bytes;
    }

    @Override
    public long size() {
      return bytes.length;
    }

    @Override
    public void read(long position, ByteBuffer target) throws IOException {
      reads++;
      bytesRead += target.remaining();
      target.put(bytes, Math.toIntExact(position), target.remaining());
    }

    @Override
    public long shortestRead() {
      return 512;
    }

    @Override
    public void close() {}
  }
}
