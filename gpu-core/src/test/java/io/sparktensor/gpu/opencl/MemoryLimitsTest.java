package io.sparktensor.gpu.opencl;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.backend.Limits;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.opencl.FaultyDriver.Fault;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.runtime.Metric;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Deque;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.stream.Stream;
import org.apache.arrow.memory.ArrowBuf;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class MemoryLimitsTest {
  private OpenClBackend backend;
  private Context context;

  private void open(long pinnedBytes, long deviceBytes) {
    TestDevices.context("opencl");
    backend =
        new OpenClBackend(
            Workload.device(Devices.found()), true, new Limits(pinnedBytes, deviceBytes));
    context = Workload.context(backend);
  }

  @AfterEach
  void nothingIsLeaked() {
    if (backend != null) {
      assertThat(backend.leasedDeviceBytes() + context.memory().allocatedBytes()).isZero();
      context.freeCaches();
      backend.close();
    }
  }

  @Test
  void manyTasksStayWithinBothLimits() {
    open(100_000, 200_000);
    Metrics watch =
        (metric, amount) -> {
          assertThat(context.memory().pinnedBytes()).isLessThanOrEqualTo(100_000);
          assertThat(backend.heldDeviceBytes()).isLessThanOrEqualTo(200_000);
        };
    Stream.generate(
            () ->
                CompletableFuture.runAsync(
                    () -> Workload.stream(context, 200, 100, watch),
                    job -> new Thread(job).start()))
        .limit(8)
        .toList()
        .forEach(CompletableFuture::join);
    assertThat(context.memory().pinnedBytes()).isPositive();
  }

  @Test
  void aCallPastTheLimitIsComputedInPieces() {
    open(0, 100_000);
    Workload.evaluate(context, 300);
    assertThat(context.heldBytes()).isBetween(1L, 100_000L);
  }

  @Test
  void aRowPastTheLimitNamesTheSetting() {
    open(0, 100_000);
    Expr flipped = Expr.call("tensor_flip", Runs.T);
    Cell large = Cell.of(DType.UINT8, Shape.of(65_536), i -> 1);
    assertThatThrownBy(() -> Runs.run(context, flipped, large))
        .isInstanceOf(TensorException.class)
        .hasMessageStartingWith("spark.tensor.deviceBytes: one row is too large for the device")
        .hasMessageContaining("needs 135168 bytes there, and the limit is 100000");
    backend.setLimits(new Limits(0, 135_168));
    assertThat(Runs.run(context, flipped, large)).isEqualTo(large);
  }

  @Test
  void aFailedAllocationFreesTheCachesAndHalvesTheBatch() {
    open(0, Limits.AUTO);
    List<Integer> undisturbed = Workload.stream(context, 16, 32, Metrics.NONE);
    assertThat(undisturbed).containsExactly(16, 16);
    long cached = backend.heldDeviceBytes();
    List<Long> heldAtRetry = new ArrayList<>();
    try (FaultyDriver driver = new FaultyDriver()) {
      // NVIDIA allocates a buffer when it is first used, so that is where it fails.
      driver.follow(
          site ->
              site.name().equals("clEnqueueWriteBuffer")
                      && heldAtRetry.size() < 2
                      && backend.leasedDeviceBytes() > 0
                  ? Fault.NO_MEMORY
                  : null);
      Metrics watch =
          (metric, amount) -> {
            if (metric == Metric.RETRIES) {
              heldAtRetry.add(backend.heldDeviceBytes());
            }
          };
      assertThat(Workload.stream(context, 16, 32, watch)).hasSize(8).containsOnly(4);
    }
    assertThat(cached).isPositive();
    assertThat(heldAtRetry).containsExactly(0L, 0L);
  }

  @Test
  void aDeviceThatStaysFullNamesTheSetting() {
    open(0, Limits.AUTO);
    try (FaultyDriver driver = new FaultyDriver()) {
      driver.follow(site -> site.name().equals("clCreateBuffer") ? Fault.NO_MEMORY : null);
      assertThatThrownBy(() -> Workload.evaluate(context, 100))
          .hasMessageStartingWith("spark.tensor.deviceBytes: the device has no room for one row")
          .hasMessageContaining("CL_MEM_OBJECT_ALLOCATION_FAILURE");
    }
  }

  @Test
  void aTaskThatTookAllThePinnedMemoryYieldsHalfToTheNext() throws Exception {
    long slab = 4096;
    open(8 * slab, Limits.AUTO);
    HostMemory memory = context.memory();
    ExecutorService other = Executors.newSingleThreadExecutor();
    try (Scope scope = new Scope()) {
      Deque<ArrowBuf> mine = new ArrayDeque<>();
      Set<Long> pinned = new HashSet<>();
      for (int i = 0; i < 8; i++) {
        mine.add(memory.allocate(slab));
        pinned.add(mine.getLast().memoryAddress());
      }
      assertThat(memory.pinnedBytes()).isEqualTo(8 * slab);
      List<ArrowBuf> theirs = new ArrayList<>();
      // The first task always asks first, so without shares it would get every slab back.
      for (int turn = 0; turn < 16; turn++) {
        theirs.add(scope.own(other.submit(() -> memory.allocate(slab)).get()));
        mine.remove().close();
        mine.add(memory.allocate(slab));
      }
      mine.forEach(scope::own);
      assertThat(mine).filteredOn(buffer -> pinned.contains(buffer.memoryAddress())).hasSize(4);
      assertThat(theirs).filteredOn(buffer -> pinned.contains(buffer.memoryAddress())).hasSize(4);
    } finally {
      other.shutdown();
    }
  }

  /** The buffers are touched only at their ends, so PoCL takes neither time nor memory. */
  @Test
  void theLargestTensorIsPinnedAndALargerBufferIsOrdinary() {
    open(Long.MAX_VALUE, Limits.AUTO);
    assumeTrue(backend.deviceLimit() >= 1L << 31, "the device has less than 8 GiB");
    for (long bytes : new long[] {(1792L << 20) + 1, TensorType.MAX_BYTES, 1L << 31, 3L << 30}) {
      try (ArrowBuf buffer = context.memory().allocate(bytes)) {
        buffer.setByte(bytes - 1, 7);
        assertThat(buffer.getByte(bytes - 1)).isEqualTo((byte) 7);
        assertThat(context.memory().pinnedBytes()).isEqualTo(2047L << 20);
      }
    }
  }

  @Test
  void aLimitPastTheDevicesMemoryMeansAllOfIt() {
    open(Long.MAX_VALUE, Long.MAX_VALUE);
    long size = Workload.device(Devices.found()).listing().memoryBytes();
    assertThat(backend.deviceLimit()).isEqualTo(size);
    Job job = new Job(List.of(new Job.Scratch(size + 1)), List.of());
    assertThatThrownBy(() -> backend.start(job)).hasMessageEndingWith("the limit is " + size);
    Workload.evaluate(context, 5);
  }
}
