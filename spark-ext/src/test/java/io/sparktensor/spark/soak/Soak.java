package io.sparktensor.spark.soak;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.runtime.Devices;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.spark.SparkContext;
import org.apache.spark.TaskKilled;
import org.apache.spark.scheduler.SparkListener;
import org.apache.spark.scheduler.SparkListenerTaskEnd;
import org.apache.spark.scheduler.SparkListenerTaskStart;
import org.apache.spark.sql.SparkSession;

/** Runs the queries in rounds, and measures memory after each, when all is still. */
final class Soak extends SparkListener {
  private static final int THREADS = 16;
  private static final int ROUNDS = 4;
  private static final long POOL_BYTES = 4 << 20;

  /** The most that the second half may add, for what the JVM compiles and Spark remembers. */
  private static final long HEAP_SLACK = 8 << 20;

  private static final long RESIDENT_SLACK = 48 << 20;

  private record Memory(long heap, long resident, long pools, int threads) {}

  private final SparkSession spark;
  private final String device;
  private final Mix mix;
  private final ExecutorService users = Executors.newFixedThreadPool(THREADS);
  private final ScheduledExecutorService canceller = Executors.newSingleThreadScheduledExecutor();
  private final AtomicInteger cancelled = new AtomicInteger();
  private final AtomicInteger killed = new AtomicInteger();
  private final AtomicInteger running = new AtomicInteger();
  private volatile long typicalNanos = 1;

  private Soak(String device, Path folder) {
    this.device = device;
    SparkSession.Builder builder =
        SparkSession.builder()
            .master("local[" + THREADS + "]")
            .config("spark.sql.extensions", "io.sparktensor.spark.TensorExtensions")
            .config("spark.driver.host", "127.0.0.1")
            .config("spark.driver.bindAddress", "127.0.0.1")
            .config("spark.ui.enabled", false)
            .config("spark.log.level", "OFF")
            .config("spark.sql.shuffle.partitions", 2)
            .config("spark.sql.warehouse.dir", folder.resolve("warehouse").toString())
            .config("spark.tensor.device", device)
            .config("spark.tensor.batchBytes", "128k")
            .config("spark.tensor.internal.specializeAfterBytes", "1t")
            .config("spark.tensor.pinnedBytes", POOL_BYTES)
            .config("spark.tensor.deviceBytes", POOL_BYTES);
    // Spark's own history would grow for the first thousand queries.
    for (String kept :
        List.of("ui.retainedJobs", "ui.retainedStages", "sql.ui.retainedExecutions")) {
      builder.config("spark." + kept, 20);
    }
    // So would two of its pools, by a thread a query.
    builder.config("spark.sql.shuffleExchange.maxThreadThreshold", THREADS);
    builder.config("spark.sql.resultQueryStage.maxThreadThreshold", THREADS);
    spark = builder.getOrCreate();
    spark.sparkContext().addSparkListener(this);
    mix = new Mix(spark, folder);
  }

  /** Takes the device, the number of queries and a folder. */
  public static void main(String[] arguments) {
    try {
      new Soak(arguments[0], Path.of(arguments[2])).run(Integer.parseInt(arguments[1]));
      System.exit(0);
    } catch (Throwable e) {
      e.printStackTrace();
      System.exit(1);
    }
  }

  private void run(int queries) throws Exception {
    List<Memory> after = new ArrayList<>();
    for (int round = 1; round <= ROUNDS; round++) {
      List<Future<?>> answers = new ArrayList<>();
      for (int query = queries * (round - 1) / ROUNDS; query < queries * round / ROUNDS; query++) {
        int number = query;
        answers.add(users.submit(() -> query(number)));
      }
      for (Future<?> answer : answers) {
        answer.get(5, TimeUnit.MINUTES);
      }
      Memory memory = measure();
      after.add(memory);
      System.out.printf(
          "%s: %s queries, %s cancelled, %s tasks killed; MiB of heap %s, resident %s, pools %s; %s threads%n",
          Devices.select(device).device().name(),
          queries * round / ROUNDS,
          cancelled,
          killed,
          memory.heap() >> 20,
          memory.resident() >> 20,
          memory.pools() >> 20,
          memory.threads());
      assertThat(Devices.leasedBytes()).isZero();
      assertThat(memory.pools()).isBetween(1L, 2 * POOL_BYTES);
    }
    assertThat(killed).hasPositiveValue();
    assertThat(cancelled).hasValueLessThan(queries / 2);
    Memory half = after.get(ROUNDS / 2 - 1);
    Memory end = after.get(ROUNDS - 1);
    assertThat(end.heap() - half.heap()).as("growth of the heap").isLessThan(HEAP_SLACK);
    assertThat(end.resident() - half.resident())
        .as("growth outside the heap")
        .isLessThan(RESIDENT_SLACK);
  }

  private void query(int number) {
    SplittableRandom random = new SplittableRandom(number);
    SparkContext context = spark.sparkContext();
    String group = "query-" + number;
    context.setJobGroup(group, "", random.nextBoolean());
    boolean doomed = random.nextInt(3) == 0;
    long delay = (long) (random.nextDouble() * typicalNanos);
    Future<?> cancellation =
        canceller.schedule(
            () -> {
              if (doomed) {
                context.cancelJobGroup(group);
              }
            },
            delay,
            TimeUnit.NANOSECONDS);
    long started = System.nanoTime();
    try {
      mix.run(random, group);
      typicalNanos = (7 * typicalNanos + System.nanoTime() - started) / 8;
    } catch (Exception | AssertionError e) {
      if (!doomed || !String.valueOf(e.getMessage()).contains("cancelled")) {
        throw e;
      }
      cancelled.incrementAndGet();
    } finally {
      cancellation.cancel(false);
    }
  }

  @Override
  public void onTaskStart(SparkListenerTaskStart start) {
    running.incrementAndGet();
  }

  @Override
  public void onTaskEnd(SparkListenerTaskEnd end) {
    running.decrementAndGet();
    killed.addAndGet(end.reason() instanceof TaskKilled ? 1 : 0);
  }

  private Memory measure() throws IOException, InterruptedException, TimeoutException {
    // A cancelled job's tasks end after it has.
    spark.sparkContext().listenerBus().waitUntilEmpty(60_000);
    for (int wait = 0; wait < 600 && running.get() > 0; wait++) {
      Thread.sleep(100);
    }
    assertThat(running).as("tasks that never ended").hasValue(0);
    // Spark drops a broadcast or a shuffle only after a collection has found it unused.
    long heap = Long.MAX_VALUE;
    for (long before = -1; before < 0 || heap < before - (1 << 20); ) {
      before = heap;
      System.gc();
      heap = ManagementFactory.getMemoryMXBean().getHeapMemoryUsage().getUsed();
      Thread.sleep(300);
    }
    return new Memory(
        heap, residentBytes(), Devices.select(device).heldBytes(), Thread.activeCount());
  }

  private static long residentBytes() throws IOException {
    return Files.readAllLines(Path.of("/proc/self/status")).stream()
            .filter(line -> line.startsWith("VmRSS:"))
            .mapToLong(line -> Long.parseLong(line.replaceAll("\\D", "")))
            .sum()
        << 10;
  }
}
