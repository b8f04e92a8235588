package io.sparktensor.gpu.runtime;

import static io.sparktensor.gpu.testing.Runs.T;
import static io.sparktensor.kernels.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.Device;
import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.Limits;
import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.opencl.Discovery;
import io.sparktensor.gpu.opencl.OpenClBackend;
import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.ir.Shape;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class PipelineTest {
  private static final Expr PADDED = call("tensor_pad_to", T, List.of(1000));
  private static final Options THREE_ROWS = new Options(3500, Long.MAX_VALUE);

  @AfterEach
  void nothingIsLeaked() {
    assertThat(Devices.leasedBytes()).isZero();
  }

  private static Pipeline<Batch> pipeline(Context context, List<List<Cell>> batches) {
    Iterator<List<Cell>> remaining = batches.iterator();
    return new Pipeline<>(
        new Evaluator(context, List.of(Runs.formula(PADDED)), THREE_ROWS, Metrics.NONE),
        () -> remaining.hasNext() ? Runs.batch(context, remaining.next()) : null);
  }

  private static List<Cell> numbered(int from, int below) {
    return IntStream.range(from, below).mapToObj(i -> Cell.vector(DType.UINT8, i)).toList();
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void batchesAreCutByOutputBytesAndKeepTheirOrder(String device) {
    List<Integer> sizes = new ArrayList<>();
    List<Long> firstElements = new ArrayList<>();
    try (Pipeline<Batch> pipeline =
        pipeline(TestDevices.context(device), List.of(numbered(0, 7), List.of(), numbered(7, 9)))) {
      for (Pipeline.Piece<Batch> piece = pipeline.next(); piece != null; piece = pipeline.next()) {
        sizes.add(piece.rows());
        for (int row = 0; row < piece.rows(); row++) {
          firstElements.add(Cell.read(piece.outputs().get(0), row).bits(0));
        }
      }
    }
    assertThat(sizes).containsExactly(3, 3, 1, 2);
    assertThat(firstElements).containsExactly(0L, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L);
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void closingAtAnyPointReleasesEverything(String device) {
    for (int pieces = 0; pieces <= 4; pieces++) {
      try (Pipeline<Batch> pipeline =
          pipeline(TestDevices.context(device), List.of(numbered(0, 7), numbered(7, 9)))) {
        for (int i = 0; i < pieces; i++) {
          assertThat(pipeline.next()).isNotNull();
        }
      }
      assertThat(Devices.leasedBytes()).isZero();
    }
  }

  @Test
  void tasksWithSeveralPipelinesShareADeviceThatHoldsOneJob() {
    Device device = TestDevices.context("opencl").device();
    Backend backend =
        new OpenClBackend(Discovery.devices().devices().get(0), true, new Limits(16_384, 24_000));
    Context cramped = new Context(device, backend);
    Runnable task =
        () -> {
          try (Pipeline<Batch> first = pipeline(cramped, List.of(numbered(0, 90)));
              Pipeline<Batch> second = pipeline(cramped, List.of(numbered(100, 190)))) {
            for (int row = 0; row < 90; row += 3) {
              assertThat(Cell.read(first.next().outputs().get(0), 2).bits(0)).isEqualTo(row + 2);
              assertThat(Cell.read(second.next().outputs().get(0), 2).bits(0)).isEqualTo(row + 102);
            }
          }
        };
    Stream.generate(() -> CompletableFuture.runAsync(task, job -> new Thread(job).start()))
        .limit(4)
        .toList()
        .forEach(CompletableFuture::join);
    assertThat(backend.leasedDeviceBytes()).isZero();
    assertThat(cramped.memory().allocatedBytes()).isZero();
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void aRowFailsOnlyWhenItIsReached(String device) {
    List<Cell> cells =
        List.of(Cell.vector(DType.UINT8, 1), Cell.of(DType.UINT8, Shape.of(1001), i -> 0));
    try (Pipeline<Batch> pipeline = pipeline(TestDevices.context(device), List.of(cells))) {
      assertThat(pipeline.next().rows()).isEqualTo(1);
      assertThatThrownBy(pipeline::next)
          .hasMessageStartingWith("tensor_pad_to: axis 0 of shape [1001]");
    }
  }
}
