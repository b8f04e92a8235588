package io.sparktensor.spark.row.arrow;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.arrow.IpcFile;
import io.sparktensor.spark.row.TensorColumnVector;
import io.sparktensor.spark.testing.Needs;
import java.io.IOException;
import java.io.InputStream;
import java.lang.management.ManagementFactory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.BitSet;
import java.util.List;
import java.util.Random;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** The parser without Spark's scheduler, on the files that {@code arrow/make.py} wrote. */
class IpcRowsTest {
  private static final int ROWS = 200;

  private final HostMemory memory = new HostMemory();

  private static final class Bytes implements ByteSource {
    private final byte[] bytes;
    private final BitSet seen = new BitSet();

    Bytes(byte[] bytes) {
      this.bytes = bytes;
    }

    @Override
    public long size() {
      return bytes.length;
    }

    @Override
    public void read(long position, ByteBuffer target) {
      seen.set((int) position, (int) position + target.remaining());
      target.put(bytes, (int) position, target.remaining());
    }

    @Override
    public long shortestRead() {
      return 1;
    }

    @Override
    public void close() {}
  }

  @AfterEach
  void memoryIsReturned() {
    assertThat(memory.allocatedBytes()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "counted.arrow, 16",
    "counted.arrows, 16",
    "counted-lz4.arrow, 1000",
    "counted-zstd.arrow, 1000"
  })
  void anySplitsAndBatchesGiveEachRowOnce(String name, int width) throws IOException {
    Bytes file = new Bytes(resource(name));
    for (long splitBytes : new long[] {file.size(), 4001, 97}) {
      for (long batchBytes : new long[] {1, 700, 100_000, 8 << 20}) {
        List<Long> ids = new ArrayList<>();
        for (long from = 0; from < file.size(); from += splitBytes) {
          scan(
              file,
              from,
              from + splitBytes,
              batchBytes,
              batch -> {
                assertThat(batch.numRows() * 4L * width)
                    .isLessThanOrEqualTo(Math.max(batchBytes, 4L * width));
                batch.rowIterator().forEachRemaining(row -> ids.add(checked(row, width)));
              });
        }
        assertThat(ids).isEqualTo(LongStream.range(0, ROWS).boxed().toList());
      }
    }
  }

  private static long checked(InternalRow row, int width) {
    int id = (int) row.getLong(0);
    ByteBuffer fixed = ByteBuffer.allocate(4 * width).order(ByteOrder.LITTLE_ENDIAN);
    IntStream.range(id, id + width).forEach(value -> fixed.putInt(value % 251));
    ByteBuffer varied = ByteBuffer.allocate(2 * (id % 7)).order(ByteOrder.LITTLE_ENDIAN);
    IntStream.range(0, id % 7).forEach(unused -> varied.putShort((short) id));
    assertThat(row.getStruct(1, 3).getBinary(2)).isEqualTo(fixed.array());
    assertThat(row.getStruct(2, 3).getArray(1).toIntArray()).containsExactly(id % 7);
    assertThat(row.getStruct(2, 3).getBinary(2)).isEqualTo(varied.array());
    return id;
  }

  @Test
  void oneRecordBatchIsSharedAndSmallOnesAreJoined() throws IOException {
    Bytes whole = new Bytes(resource("counted.arrow"));
    List<Integer> sizes = new ArrayList<>();
    scan(whole, 0, whole.size() / 2, 1 << 20, batch -> sizes.add(batch.numRows()));
    assertThat(sizes).singleElement().matches(rows -> rows > 80 && rows < 120);

    sizes.clear();
    Bytes small = new Bytes(resource("counted.arrows"));
    scan(small, 0, small.size(), 150 * 64, batch -> sizes.add(batch.numRows()));
    assertThat(sizes).containsExactly(150, 50);
  }

  @Test
  void valuesAreReadOnlyWhenAskedFor() throws IOException {
    Bytes file = new Bytes(resource("counted.arrow"));
    scan(file, 0, file.size(), 1 << 20, batch -> batch.column(1).getChild(1).getArray(0));
    int withoutValues = file.seen.cardinality();
    scan(file, 0, file.size(), 1 << 20, batch -> batch.column(1).getChild(2).getBinary(0));
    assertThat(file.seen.cardinality() - withoutValues).isEqualTo(ROWS * 64);
  }

  @Test
  void aCompressedBufferMayBeReadAfterBatchesWereSkipped() throws IOException {
    Bytes file = new Bytes(resource("counted-lz4.arrow"));
    List<Long> ids = new ArrayList<>();
    scan(
        file,
        0,
        file.size(),
        40_000,
        batch -> {
          if (batch.column(0).getLong(0) % 70 == 60) {
            ids.add(checked(batch.getRow(0), 1000));
          }
        });
    assertThat(ids).containsExactly(60L, 130L);
  }

  @Test
  void aFileOrMessageThatIsCutShortIsRefused() throws IOException {
    for (String name : List.of("counted.arrow", "counted.arrows")) {
      byte[] whole = resource(name);
      assertThatThrownBy(() -> readAll(Arrays.copyOf(whole, whole.length - 20)))
          .isInstanceOf(TensorException.class)
          .hasMessageContaining("cut short");
    }
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "values.arrow",
        "values-lz4.arrows",
        "tensors.arrow",
        "tensors-zstd.arrows",
        "dictionaries.arrows",
        "counted-lz4.arrow"
      })
  void mutationsGiveRowsOrAClearError(String name) throws IOException {
    fuzz(resource(name));
  }

  @Test
  void mutationsOfTheCorpusGiveRowsOrAClearError() throws IOException {
    try (Stream<Path> files = Files.list(Needs.corpus().resolve("files/arrow"))) {
      for (Path file : files.toList()) {
        fuzz(Files.readAllBytes(file));
      }
    }
    for (String name : List.of("ray/v2", "datasets/array3d", "arrow/unused-time")) {
      fuzz(Files.readAllBytes(Needs.corpus().resolve("ordinary/" + name + ".arrows")));
    }
  }

  private void fuzz(byte[] original) throws IOException {
    int[] edges = {0, 1, -1, 255, 1 << 16, 1 << 28, Integer.MAX_VALUE, Integer.MIN_VALUE};
    ThreadMXBean thread = (ThreadMXBean) ManagementFactory.getThreadMXBean();
    Random random = new Random(3);
    readAll(original);
    int refused = 0;
    for (int trial = 0; trial < Integer.getInteger("fuzz.trials", 400); trial++) {
      ByteBuffer bytes = ByteBuffer.wrap(original.clone()).order(ByteOrder.LITTLE_ENDIAN);
      for (int change = random.nextInt(3); change >= 0; change--) {
        int position = random.nextInt(original.length - Integer.BYTES);
        if (random.nextBoolean()) {
          bytes.put(position, (byte) random.nextInt());
        } else {
          bytes.putInt(position & -Integer.BYTES, edges[random.nextInt(edges.length)]);
        }
      }
      int length = trial % 10 == 0 ? random.nextInt(original.length) : original.length;
      long before = thread.getCurrentThreadAllocatedBytes();
      try {
        readAll(Arrays.copyOf(bytes.array(), length));
      } catch (TensorException expected) {
        refused++;
      }
      assertThat(thread.getCurrentThreadAllocatedBytes() - before)
          .as("heap taken in trial %s", trial)
          .isLessThan(32 << 20);
    }
    assertThat(refused).isPositive();
  }

  private void readAll(byte[] bytes) throws IOException {
    scan(
        new Bytes(bytes),
        0,
        bytes.length,
        1 << 20,
        batch -> {
          for (int column = 0; column < batch.numCols(); column++) {
            if (batch.column(column) instanceof TensorColumnVector tensors) {
              assertThat(tensors.column().rows()).isEqualTo(batch.numRows());
              assertThat(memory.allocatedBytes()).isLessThan(32 << 20);
            }
          }
        });
  }

  private void scan(Bytes bytes, long from, long to, long batchBytes, Consumer<ColumnarBatch> use)
      throws IOException {
    IpcFile file = new IpcFile(bytes);
    StructType schema = SqlTypes.schema(file.fields());
    var request = new IpcRows.Request("file", schema, from, to, batchBytes, /* eager= */ false);
    try (IpcRows rows = new IpcRows(file, request, memory)) {
      for (int count = rows.advance(); count > 0; count = rows.advance()) {
        try (var batch = new ColumnarBatch(rows.vectors().toArray(ColumnVector[]::new), count)) {
          use.accept(batch);
        }
      }
    }
  }

  private static byte[] resource(String name) throws IOException {
    try (InputStream stream = IpcRowsTest.class.getResourceAsStream("/arrow/" + name)) {
      return stream.readAllBytes();
    }
  }
}
