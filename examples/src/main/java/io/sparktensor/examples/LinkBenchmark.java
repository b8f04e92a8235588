package io.sparktensor.examples;

import io.sparktensor.gpu.Engine;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.Consumer;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.RootAllocator;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * Measures how fast {@link Engine} moves Arrow vectors to a device and back, and prints a line of
 * JSON. Arguments: the device, and how many GiB go each way. Vectors of an ordinary allocator,
 * which are slower, move a quarter as much.
 */
public final class LinkBenchmark {
  private static final int MAX_THREADS = 16;
  private static final int ROWS = 128;
  private static final int WIDTH = 1024;
  private static final int HEIGHT = 64;
  private static final long BATCH_BYTES = (long) ROWS * HEIGHT * WIDTH * Float.BYTES;

  /** Enough for the shape to get a program of its own, so that none is built on the clock. */
  private static final int WARM_UP_BATCHES = 12;

  /** Rows repeat after this many, which no batch or line is a multiple of. */
  private static final int PERIOD = 251;

  /**
   * An expression from float32 rows of one height to another. All lines of a row are equal, and the
   * result's are {@code factor} times the input's.
   */
  private record Direction(Expr expr, int inputHeight, int outputHeight, int factor) {}

  private static final Direction UPLOAD =
      new Direction(Expr.call("tensor_sum", Expr.column("t")).with("axes", 0), HEIGHT, 1, HEIGHT);
  private static final Direction DOWNLOAD =
      new Direction(
          Expr.call("tensor_add", Expr.column("t"), Collections.nCopies(HEIGHT, List.of(0))),
          1,
          HEIGHT,
          1);

  private final Engine engine;
  private final int threads;
  private final ExecutorService pool;

  private LinkBenchmark(Engine engine, int threads, ExecutorService pool) {
    this.engine = engine;
    this.threads = threads;
    this.pool = pool;
  }

  public static void main(String[] args) throws InterruptedException, ExecutionException {
    Engine engine = Engine.on(args.length > 0 ? args[0] : "auto");
    double gibibytes = args.length > 1 ? Double.parseDouble(args[1]) : 16;
    int batches = (int) Math.ceil(gibibytes * (1L << 30) / BATCH_BYTES);
    int threads = Math.min(MAX_THREADS, Runtime.getRuntime().availableProcessors());
    ExecutorService pool = Executors.newFixedThreadPool(threads);
    LinkBenchmark benchmark = new LinkBenchmark(engine, threads, pool);
    try (BufferAllocator pinned = engine.newAllocator();
        BufferAllocator ordinary = new RootAllocator()) {
      System.out.printf(
          Locale.ROOT,
          "{\"device\": \"%s\", \"threads\": %d, \"upload_gbps\": %.2f, \"download_gbps\": %.2f,"
              + " \"copied_upload_gbps\": %.2f, \"copied_download_gbps\": %.2f}%n",
          engine.device().name().replaceAll("[\"\\\\]", ""),
          threads,
          benchmark.measure(UPLOAD, pinned, batches),
          benchmark.measure(DOWNLOAD, pinned, batches),
          benchmark.measure(UPLOAD, ordinary, batches / 4),
          benchmark.measure(DOWNLOAD, ordinary, batches / 4));
    } finally {
      pool.shutdown();
    }
  }

  /** Returns gigabytes a second, counting the larger of input and output. */
  private double measure(Direction direction, BufferAllocator allocator, int batches)
      throws InterruptedException, ExecutionException {
    List<Worker> workers = new ArrayList<>();
    try {
      for (int thread = 0; thread < threads; thread++) {
        workers.add(new Worker(direction, allocator, thread));
      }
      onEach(workers, Worker::fill);
      onEach(workers, worker -> worker.run(Math.max(2, WARM_UP_BATCHES / threads)));
      int each = Math.max(1, batches / threads);
      long start = System.nanoTime();
      onEach(workers, worker -> worker.run(each));
      long nanos = System.nanoTime() - start;
      onEach(workers, Worker::check);
      return (double) BATCH_BYTES * each * threads / nanos;
    } finally {
      workers.forEach(Worker::close);
    }
  }

  private void onEach(List<Worker> workers, Consumer<Worker> step)
      throws InterruptedException, ExecutionException {
    List<Callable<Object>> steps =
        workers.stream().map(worker -> Executors.callable(() -> step.accept(worker))).toList();
    for (Future<Object> done : pool.invokeAll(steps)) {
      done.get();
    }
  }

  /** One thread's input, which differs from every other's, and its latest result. */
  private final class Worker implements AutoCloseable {
    private final Direction direction;
    private final BufferAllocator allocator;
    private final int thread;
    private final VectorSchemaRoot input;
    private StructVector result;

    Worker(Direction direction, BufferAllocator allocator, int thread) {
      this.direction = direction;
      this.allocator = allocator;
      this.thread = thread;
      this.input = VectorSchemaRoot.create(new Schema(List.of(Engine.tensorField("t"))), allocator);
      this.result = StructVector.empty("result", allocator);
    }

    /** Returns a row of small integers, whose sums are exact. */
    private byte[] row(int row, int height, int factor) {
      ByteBuffer values =
          ByteBuffer.allocate(height * WIDTH * Float.BYTES).order(ByteOrder.LITTLE_ENDIAN);
      for (int column = 0; column < WIDTH; column++) {
        values.putFloat((float) (factor * ((thread * ROWS + row + column) % PERIOD)));
      }
      while (values.hasRemaining()) {
        values.put(values.array(), 0, WIDTH * Float.BYTES);
      }
      return values.array();
    }

    void fill() {
      int height = direction.inputHeight();
      StructVector tensors = (StructVector) input.getVector("t");
      ArrowInputs.fill(
          tensors, DType.FLOAT32, new int[] {height, WIDTH}, ROWS, row -> row(row, height, 1));
      input.setRowCount(ROWS);
    }

    void run(int batches) {
      for (int batch = 0; batch < batches; batch++) {
        result.close();
        result = engine.run(direction.expr(), input, allocator);
      }
    }

    void check() {
      VarBinaryVector data = (VarBinaryVector) result.getChild("data");
      for (int row = 0; row < ROWS; row++) {
        if (!Arrays.equals(data.get(row), row(row, direction.outputHeight(), direction.factor()))) {
          throw new IllegalStateException("row " + row + " of " + direction.expr() + " is wrong");
        }
      }
    }

    @Override
    public void close() {
      result.close();
      input.close();
    }
  }
}
