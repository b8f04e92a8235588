package io.sparktensor.spark.format.parquet;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.parquet.ParquetFiles.Stored;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.commons.io.IOUtils;
import org.apache.commons.lang3.function.FailableConsumer;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.column.page.DataPage;
import org.apache.parquet.compression.CompressionCodecFactory;
import org.apache.parquet.hadoop.metadata.BlockMetaData;
import org.apache.parquet.hadoop.metadata.CompressionCodecName;
import org.apache.parquet.hadoop.util.HadoopCodecs;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ParquetFuzzTest {
  @TempDir Path folder;
  private final HostMemory memory = new HostMemory();
  private final CompressionCodecFactory codecs = HadoopCodecs.newFactory(0);

  private record InMemory(ByteBuffer bytes) implements ByteSource {
    @Override
    public long size() {
      return bytes.capacity();
    }

    @Override
    public void read(long position, ByteBuffer target) {
      target.put(bytes.slice((int) position, target.remaining()));
    }

    @Override
    public long shortestRead() {
      return 64;
    }

    @Override
    public void close() {}
  }

  @ParameterizedTest
  @CsvSource({"true,true,UNCOMPRESSED", "false,false,UNCOMPRESSED", "false,true,SNAPPY"})
  void aMutatedFileIsReadOrRefused(boolean fixed, boolean dictionary, CompressionCodecName codec)
      throws IOException {
    Random random = new Random(7);
    List<Stored> rows = new ArrayList<>();
    for (int row = 0; row < 40; row++) {
      rows.add(
          row % 7 == 3 ? null : new Stored(ParquetFiles.elements(DType.INT16, 12, random), 3, 4));
    }
    Path file =
        ParquetFiles.write(
            folder.resolve("a.parquet"),
            DType.INT16,
            fixed,
            "{\"shape\":[3,4],\"permutation\":[1,0]}",
            rows,
            writer ->
                writer
                    .withDictionaryEncoding(dictionary)
                    .withCompressionCodec(codec)
                    .withPageWriteChecksumEnabled(false));
    byte[] whole = Files.readAllBytes(file);
    assertThat(read(whole)).isEqualTo(40);

    fuzz(whole, 2000, this::read);
  }

  @Test
  void mutatedNestedListsAreReadOrRefused() throws IOException {
    fuzz(
        resource("extensions.parquet"),
        500,
        bytes -> {
          ParquetFile file = open(bytes);
          for (String column : List.of("growing", "bits", "hollow", "pickled")) {
            if (file.holdsTensors(column)) {
              CorruptionErrors.in(column, () -> readTensors(file, column));
            }
          }
        });
  }

  @Test
  void mutatedPagesOfOtherColumnsAreReadOrRefused() throws IOException {
    fuzz(
        resource("extra-brotli.parquet"),
        500,
        bytes -> {
          ParquetFile file = open(bytes);
          for (BlockMetaData group : file.footer().getBlocks()) {
            for (ColumnDescriptor leaf : file.schema().getColumns()) {
              LeafPages pages = file.values(new PresentedLeaf(leaf, leaf, null), group, codecs);
              long entries = 0;
              for (DataPage page = pages.readPage(); page != null; page = pages.readPage()) {
                entries += page.getValueCount();
              }
              assertThat(entries).isEqualTo(pages.getTotalValueCount());
            }
          }
        });
  }

  private void fuzz(byte[] whole, int rounds, FailableConsumer<byte[], IOException> reader)
      throws IOException {
    reader.accept(whole);
    Random random = new Random(7);
    int refused = 0;
    for (int round = 0; round < rounds; round++) {
      byte[] mutated = whole.clone();
      for (int change = random.nextInt(3); change >= 0; change--) {
        mutated[random.nextInt(mutated.length)] = (byte) random.nextInt();
      }
      try {
        reader.accept(mutated);
      } catch (TensorException e) {
        refused++;
      }
    }
    assertThat(refused).isBetween(rounds / 10, rounds - 1);
    assertThat(memory.allocatedBytes()).isZero();
  }

  private int read(byte[] bytes) throws IOException {
    ParquetFile file = open(bytes);
    return file.holdsTensors("x") ? CorruptionErrors.in("x", () -> readTensors(file, "x")) : 0;
  }

  private static ParquetFile open(byte[] bytes) throws IOException {
    return ParquetFile.open(new InMemory(ByteBuffer.wrap(bytes)), 0, bytes.length);
  }

  private static byte[] resource(String name) throws IOException {
    return IOUtils.resourceToByteArray("/tables/" + name);
  }

  private int readTensors(ParquetFile file, String column) throws IOException {
    int count = 0;
    try (TensorColumnBuilder builder = new TensorColumnBuilder(memory, 1024)) {
      for (BlockMetaData group : file.footer().getBlocks()) {
        TensorRows rows = file.rows(column, group, codecs);
        for (long row = 0; row < group.getRowCount(); row++, count++) {
          TensorType type = rows.next();
          if (type != null) {
            assertThat(type.bytes()).isLessThan(1 << 20);
            rows.copy(type, builder, memory);
          }
        }
      }
    }
    return count;
  }
}
