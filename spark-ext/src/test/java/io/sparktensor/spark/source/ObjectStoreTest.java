package io.sparktensor.spark.source;

import static io.sparktensor.spark.format.NumpyFiles.noise;
import static io.sparktensor.spark.format.NumpyFiles.npy;
import static io.sparktensor.spark.format.NumpyFiles.npz;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.spark.testing.CountingStore;
import io.sparktensor.spark.testing.TestSpark;
import java.awt.image.BufferedImage;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import java.util.zip.CRC32;
import javax.imageio.ImageIO;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** What reading 64 MiB costs on an object store. The script .ci/s3 asks a real server. */
class ObjectStoreTest {
  private static final int MIB = 1 << 20;
  private static final int ROWS = 1024;
  private static final int ROW_BYTES = 1 << 16;

  /** Of 12, since Spark's listing of a file takes 4. */
  private static final int MAX_REQUESTS = 8;

  @TempDir static Path shared;
  private static List<Long> checksums;

  @TempDir Path folder;
  private final SparkSession spark = TestSpark.on("jvm");

  private record Cost(int requests, double mebibytes, List<Long> values) {}

  @BeforeAll
  static void writeValues() throws IOException {
    byte[] values = noise(ROWS * ROW_BYTES);
    checksums = checksums(values, ROW_BYTES);
    String header = "{'descr': '|u1', 'fortran_order': False, 'shape': (%s, %s), }";
    Files.write(shared.resolve("values.npy"), npy(header.formatted(ROWS, ROW_BYTES), values));
  }

  private static List<Long> checksums(byte[] values, int rowBytes) {
    List<Long> sums = new ArrayList<>();
    for (int start = 0; start < values.length; start += rowBytes) {
      CRC32 sum = new CRC32();
      sum.update(values, start, rowBytes);
      sums.add(sum.getValue());
    }
    return sums;
  }

  private Path write(String format, String compression, String... columns) throws IOException {
    spark.conf().set("spark.sql.files.minPartitionNum", 1);
    Dataset<Row> rows = spark.read().format("tensor").load(shared + "/values.npy");
    var writer = rows.selectExpr(columns).write().option("compression", compression);
    (format.equals("parquet")
            ? writer.format(format)
            : writer.format("tensor").option("format", format))
        .save(folder + "/out");
    try (Stream<Path> files = Files.list(folder.resolve("out"))) {
      return files.filter(file -> file.getFileName().toString().startsWith("part")).toList().get(0);
    }
  }

  private Cost read(Path file, int tasks, String column, Map<String, String> options)
      throws IOException {
    spark.conf().set("fs.store.impl", CountingStore.class.getName());
    spark.conf().set("spark.sql.files.minPartitionNum", 1);
    spark.conf().set("spark.sql.files.maxPartitionBytes", Files.size(file) / tasks + 1);
    CountingStore.reset();
    int open = CountingStore.OPEN_STREAMS.get();
    List<Row> rows =
        spark
            .read()
            .format("tensor")
            .options(options)
            .load("store:" + file)
            .selectExpr(column)
            .collectAsList();
    assertThat(CountingStore.OPEN_STREAMS).hasValue(open);
    return new Cost(
        CountingStore.REQUESTS.get(),
        (double) CountingStore.BYTES.get() / MIB,
        rows.stream().map(row -> row.getLong(0)).toList());
  }

  private Cost read(Path file, int tasks, String column) throws IOException {
    return read(file, tasks, column, Map.of());
  }

  private static void assertCheap(Cost cost, List<Long> values, int requests, int mebibytes) {
    assertThat(cost.values()).isEqualTo(values);
    assertThat(cost.requests()).as("requests").isBetween(1, requests);
    assertThat(cost.mebibytes()).as("MiB sent").isLessThanOrEqualTo(mebibytes);
  }

  private static List<Long> ids() {
    return IntStream.range(0, ROWS).mapToObj(Long::valueOf).toList();
  }

  @ParameterizedTest
  @CsvSource({"npy, none", "safetensors, none", "npz, none", "npz, deflate"})
  void anArrayTakesFewRequests(String format, String compression) throws IOException {
    Path file = write(format, compression, "tensor");
    String column = "crc32(tensor.data)";

    assertCheap(read(file, 1, column), checksums, 5, 66);
    assertCheap(read(file, 4, column, Map.of("verifyChecksum", "false")), checksums, 14, 72);
    assertCheap(read(file, 1, "index"), ids(), 4, 1);
  }

  @ParameterizedTest
  @CsvSource({"arrow, none", "arrow, lz4", "parquet, snappy"})
  void aTableTakesFewRequests(String format, String compression) throws IOException {
    Path file = write(format, compression, "tensor AS t", "index AS id");
    String column = "crc32(t.data) + id";
    List<Long> sums = ids().stream().map(id -> checksums.get(id.intValue()) + id).toList();

    assertCheap(read(file, 1, column), sums, MAX_REQUESTS, 68);
    assertCheap(read(file, 4, column), sums, 24, 110);
    assertCheap(read(file, 1, "id"), ids(), MAX_REQUESTS, 3);
  }

  @ParameterizedTest
  @ValueSource(strings = {"arrow", "parquet"})
  void oneColumnOfManyIsFetchedAlone(String format) throws IOException {
    String part =
        "named_struct('dtype', 'uint8', 'shape', array(4096), 'data',"
            + " substr(tensor.data, 1 + 4096 * %1$s, 4096)) AS t%1$s";
    Path file =
        write(
            format,
            "none",
            IntStream.range(0, 16).mapToObj(part::formatted).toArray(String[]::new));
    List<Long> parts = checksums(noise(ROWS * ROW_BYTES), 4096);

    assertCheap(
        read(file, 1, "crc32(t5.data)"),
        ids().stream().map(id -> parts.get(id.intValue() * 16 + 5)).toList(),
        14,
        12);
  }

  @Test
  void anArrowStreamTakesFewRequests() throws IOException {
    // A file is a stream between a padded magic string and a footer.
    byte[] file = Files.readAllBytes(write("arrow", "none", "index AS id", "tensor AS t"));
    int footer = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN).getInt(file.length - 10);
    Path stream =
        Files.write(
            folder.resolve("stream"), Arrays.copyOfRange(file, 8, file.length - 10 - footer));

    assertCheap(read(stream, 1, "crc32(t.data)"), checksums, MAX_REQUESTS, 66);
    assertCheap(read(stream, 4, "crc32(t.data)"), checksums, 24, 110);
  }

  @Test
  void manySmallArraysShareAStream() throws IOException {
    int length = 20_000;
    byte[] values = noise(400 * length);
    Map<String, byte[]> members = new LinkedHashMap<>();
    for (int start = 0; start < values.length; start += length) {
      byte[] array = Arrays.copyOfRange(values, start, start + length);
      members.put("%08d.npy".formatted(start), npy("|u1", false, array, 1, length));
    }
    Path file = Files.write(folder.resolve("many.npz"), npz(false, members));

    assertCheap(read(file, 1, "crc32(tensor.data)"), checksums(values, length), 5, 9);
  }

  @Test
  void anArrayInFortranOrderIsReadOnce() throws IOException {
    byte[] values = noise(100_000 * 16 * 8);
    Path file = Files.write(folder.resolve("fortran.npy"), npy("<i8", true, values, 100_000, 16));
    spark.conf().set("spark.tensor.batchBytes", "1m");

    assertCheap(read(file, 1, "crc32(tensor.data)"), checksums(values, 16 * 8), 3, 14);
  }

  @ParameterizedTest
  @CsvSource({"256, 2", "1024, 3"})
  void anImageTakesOneRequestOrTwoBesideTheSchemas(int side, int requests) throws IOException {
    byte[] pixels = noise(side * side * 3);
    BufferedImage image = new BufferedImage(side, side, BufferedImage.TYPE_3BYTE_BGR);
    image.getRaster().setDataElements(0, 0, side, side, pixels);
    Path file = folder.resolve("image.bmp");
    ImageIO.write(image, "bmp", file.toFile());

    assertCheap(read(file, 1, "crc32(tensor.data)"), checksums(pixels, pixels.length), requests, 4);
  }
}
