package io.sparktensor.examples;

import static io.sparktensor.spark.TensorFunctions.tensor_as_strided;
import static io.sparktensor.spark.TensorFunctions.tensor_from_bytes;
import static org.apache.spark.sql.functions.col;
import static org.apache.spark.sql.functions.lit;

import io.sparktensor.spark.Tensors;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicLong;
import java.util.stream.Stream;
import org.apache.commons.io.FileUtils;
import org.apache.spark.sql.Dataset;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.SparkSession;

/**
 * Times scans of a cached {@code .npy} and Arrow file beside plain reads of the same files into
 * direct buffers, on as many threads: {@code ScanBenchmark [GIB]}.
 */
public final class ScanBenchmark {
  private static final int[] IMAGE = {256, 256, 3};
  private static final int IMAGE_BYTES = 256 * 256 * 3;
  private static final int BUFFER_BYTES = 8 << 20;
  private static final int PAGE_BYTES = 4096;
  private static final int WARM_RUNS = 8;
  private static final int RUNS = 7;

  private ScanBenchmark() {}

  public static void main(String[] arguments) throws IOException {
    long rows =
        (long)
            (Double.parseDouble(arguments.length > 0 ? arguments[0] : "4")
                * (1L << 30)
                / IMAGE_BYTES);
    Path folder = Files.createTempDirectory("scan-");
    try (SparkSession spark = SparkSession.builder().appName("scan benchmark").getOrCreate()) {
      Tensors.install(spark);
      int threads = spark.sparkContext().defaultParallelism();
      System.out.printf("auto: %s; %d threads%n", Tensors.device(spark), threads);
      byte[] image = new byte[IMAGE_BYTES];
      new Random(0).nextBytes(image);
      Dataset<Row> images =
          spark
              .range(0, rows, 1, 1)
              .select(tensor_from_bytes(lit(image), "uint8", IMAGE).as("tensor"));
      for (String format : List.of("npy", "arrow")) {
        images
            .write()
            .format("tensor")
            .option("format", format)
            .save(folder.resolve(format).toString());
        // On the JVM device this is the scan alone. A GPU adds the upload of every byte.
        for (String device : List.of("jvm", "auto")) {
          spark.conf().set("spark.tensor.device", device);
          compare(spark, format + ", " + device, onlyFile(folder.resolve(format)), threads);
        }
        FileUtils.deleteDirectory(folder.resolve(format).toFile());
      }
    } finally {
      FileUtils.deleteDirectory(folder.toFile());
    }
  }

  private static Path onlyFile(Path folder) throws IOException {
    try (Stream<Path> files = Files.list(folder)) {
      return files
          .filter(file -> file.getFileName().toString().startsWith("part-"))
          .findFirst()
          .orElseThrow();
    }
  }

  private static void compare(SparkSession spark, String title, Path file, int threads)
      throws IOException {
    // Picking one element makes the scan read every byte, and adds next to no work.
    Dataset<Row> scan =
        spark
            .read()
            .format("tensor")
            .load(file.toString())
            .select(tensor_as_strided(col("tensor"), new int[] {1}, new int[] {1}));
    List<ByteBuffer> buffers =
        Stream.generate(ScanBenchmark::alignedBuffer).limit(threads).toList();
    long size = Files.size(file);
    double[] ours = new double[WARM_RUNS + RUNS];
    double[] plain = new double[ours.length];
    for (int run = 0; run < ours.length; run++) {
      plain[run] = seconds(() -> readPlainly(file, size, buffers));
      ours[run] = seconds(() -> scan.write().format("noop").mode("overwrite").save());
    }
    System.out.printf(
        Locale.ROOT,
        "%-12s %.1f GiB: scan %.1f GB/s, plain read %.1f GB/s: %.0f%%%n",
        title,
        size / 0x1p30,
        size / median(ours) / 1e9,
        size / median(plain) / 1e9,
        100 * median(plain) / median(ours));
  }

  /** Some processors copy five times slower unless the buffer is aligned as the file is. */
  private static ByteBuffer alignedBuffer() {
    return ByteBuffer.allocateDirect(BUFFER_BYTES + 2 * PAGE_BYTES).alignedSlice(PAGE_BYTES);
  }

  private static void readPlainly(Path file, long size, List<ByteBuffer> buffers) {
    AtomicLong next = new AtomicLong();
    buffers.stream()
        .map(
            buffer ->
                CompletableFuture.runAsync(
                    () -> readChunks(file, size, next, buffer), job -> new Thread(job).start()))
        .toList()
        .forEach(CompletableFuture::join);
  }

  private static void readChunks(Path file, long size, AtomicLong next, ByteBuffer buffer) {
    try (FileChannel channel = FileChannel.open(file)) {
      for (long start = next.getAndAdd(BUFFER_BYTES);
          start < size;
          start = next.getAndAdd(BUFFER_BYTES)) {
        buffer.clear().limit((int) Math.min(BUFFER_BYTES, size - start));
        while (buffer.hasRemaining()) {
          channel.read(buffer, start + buffer.position());
        }
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static double seconds(Runnable work) {
    long start = System.nanoTime();
    work.run();
    return (System.nanoTime() - start) / 1e9;
  }

  private static double median(double[] seconds) {
    return Arrays.stream(seconds).skip(WARM_RUNS).sorted().toArray()[RUNS / 2];
  }
}
