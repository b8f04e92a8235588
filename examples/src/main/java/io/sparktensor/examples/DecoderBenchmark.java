package io.sparktensor.examples;

import static io.sparktensor.kernels.Expr.call;

import io.sparktensor.gpu.Engine;
import io.sparktensor.kernels.Expr;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VectorSchemaRoot;

/**
 * Times the decoding of JPEGs whose pixels stay on the device: {@code DecoderBenchmark DEVICE
 * FOLDER...}. A folder's files are one batch. Each gets a line of JSON with images a second: by the
 * device's clock, and by the wall clock from one thread and from several, which counts the host's
 * work.
 */
public final class DecoderBenchmark {
  private static final int THREADS = 4;
  private static final int RUNS = 9;
  private static final long WARM_UP_NANOS = 1_000_000_000;
  private static final Expr FIRST_PIXEL =
      call(
          "tensor_slice",
          call("tensor_decode_image", Expr.column("jpeg")),
          List.of(0, 0),
          List.of(1, 1));

  private record Times(double kernels, double wall) {}

  private DecoderBenchmark() {}

  /** Returns the median seconds of a batch. */
  private static Times time(Engine engine, List<byte[]> files) {
    try (BufferAllocator allocator = engine.newAllocator();
        VarBinaryVector jpegs = new VarBinaryVector("jpeg", allocator)) {
      IntStream.range(0, files.size()).forEach(row -> jpegs.setSafe(row, files.get(row)));
      jpegs.setValueCount(files.size());
      VectorSchemaRoot batch = VectorSchemaRoot.of(jpegs);
      engine.run(FIRST_PIXEL, batch, allocator).close();
      for (long start = System.nanoTime(); System.nanoTime() - start < WARM_UP_NANOS; ) {
        engine.run(FIRST_PIXEL, batch, allocator).close();
      }
      List<Long> kernels = new ArrayList<>();
      List<Long> wall = new ArrayList<>();
      while (wall.size() < RUNS) {
        long start = System.nanoTime();
        engine.run(FIRST_PIXEL, batch, allocator, time -> kernels.add(time.toNanos())).close();
        wall.add(System.nanoTime() - start);
      }
      return new Times(median(kernels), median(wall));
    }
  }

  private static double median(List<Long> nanos) {
    return nanos.stream().sorted().toList().get(nanos.size() / 2) / 1e9;
  }

  public static void main(String[] arguments) throws IOException {
    Engine engine = Engine.on(arguments[0]);
    for (String folder : List.of(arguments).subList(1, arguments.length)) {
      List<byte[]> files = new ArrayList<>();
      try (Stream<Path> paths = Files.list(Path.of(folder))) {
        for (Path path : paths.toList()) {
          files.add(Files.readAllBytes(path));
        }
      }
      Times alone = time(engine, files);
      List<CompletableFuture<Times>> together =
          Stream.generate(
                  () ->
                      CompletableFuture.supplyAsync(
                          () -> time(engine, files), work -> new Thread(work).start()))
              .limit(THREADS)
              .toList();
      System.out.printf(
          Locale.ROOT,
          "{\"kernels\": %.1f, \"one thread\": %.1f, \"four threads\": %.1f}%n",
          files.size() / alone.kernels(),
          files.size() / alone.wall(),
          together.stream().mapToDouble(times -> files.size() / times.join().wall()).sum());
    }
  }
}
