package io.sparktensor.spark.format;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.testing.CountingStore;
import java.io.FileNotFoundException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class HadoopSourceTest {
  private static final int MIB = 1 << 20;

  @TempDir static Path folder;
  private final byte[] bytes = content();
  private int openBefore;

  private static byte[] content() {
    return NumpyFiles.noise(48 * MIB + 12_345);
  }

  @BeforeAll
  static void write() throws IOException {
    Files.write(folder.resolve("file"), content());
  }

  @BeforeEach
  void resetCounts() {
    CountingStore.reset();
    openBefore = CountingStore.OPEN_STREAMS.get();
  }

  private static ByteSource open(String name, long size) throws IOException {
    CountingStore store = new CountingStore();
    store.initialize(store.getUri(), new Configuration(false));
    return new HadoopSource(store, new org.apache.hadoop.fs.Path(folder + "/" + name), size);
  }

  private void check(ByteSource source, int position, int length) throws IOException {
    assertThat(source.read(position, length).mismatch(ByteBuffer.wrap(bytes, position, length)))
        .as("%s bytes at %s", length, position)
        .isEqualTo(-1);
  }

  @Test
  void readsInAnyOrderGiveTheFilesBytes() throws IOException {
    Random random = new Random(0);
    for (int size : new int[] {0, 1, 65_536, 65_537, 300_000, 3 * MIB, bytes.length}) {
      try (ByteSource source = open("file", size)) {
        int[] columns = random.ints(12, 0, size + 1).toArray();
        for (int step = 0; step < 400; step++) {
          int column = random.nextInt(columns.length);
          int jump = random.nextBoolean() ? 0 : random.nextInt() >> random.nextInt(6, 32);
          int position = Math.floorMod(columns[column] + jump, size + 1);
          int length = Math.min(size - position, random.nextInt(2 << random.nextInt(21)));
          check(source, position, length);
          columns[column] = position + length;
        }
      }
    }
    assertThat(CountingStore.OPEN_STREAMS).hasValue(openBefore);
  }

  @Test
  void columnsThatAreReadInTurnTakeAStreamEach() throws IOException {
    try (ByteSource source = open("file", bytes.length)) {
      for (int page = 0; page < 12; page++) {
        for (int column = 0; column < 4; column++) {
          check(source, (column * 12 + page) * MIB, MIB);
        }
      }
    }
    assertThat(CountingStore.REQUESTS).hasValue(4);
  }

  @Test
  void manyTasksTogetherHoldFewConnections() throws IOException {
    int tasks = 10;
    // The second round shows that the first gave everything back.
    for (int round = 0; round < 2; round++) {
      try (Scope scope = new Scope()) {
        for (int task = 0; task < tasks; task++) {
          ByteSource source = scope.own(open("file", bytes.length));
          for (int column = 7; column >= 0; column--) {
            check(source, column * 6 * MIB, MIB);
          }
        }
        assertThat(CountingStore.OPEN_STREAMS).hasValue(openBefore + tasks + 24);
      }
    }
  }

  @Test
  void aFileThatShrankOrVanishedSaysSo() throws IOException {
    try (ByteSource source = open("file", 60 * MIB)) {
      for (int length : new int[] {10, 3 * MIB}) {
        assertThatThrownBy(() -> source.read(bytes.length - 5, length))
            .isInstanceOf(TensorException.class)
            .hasMessage("the file ends before the %s bytes that it was listed with", 60 * MIB);
      }
      check(source, 47 * MIB, MIB);
    }
    try (ByteSource source = open("absent", 10)) {
      assertThatThrownBy(() -> source.read(0, 1)).isInstanceOf(FileNotFoundException.class);
    }
  }
}
