package io.sparktensor.gpu.opencl;

import static io.sparktensor.gpu.testing.Runs.T;
import static io.sparktensor.kernels.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.Device;
import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Evaluator;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.gpu.runtime.Options;
import io.sparktensor.gpu.runtime.Pipeline;
import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.plan.Formula;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;

/** A stream with a kept constant, scratch, NULLs and several pieces, whose results it checks. */
final class Workload {
  static final int LENGTH = 512;
  static final int ROW_BYTES = LENGTH * Integer.BYTES;

  /** Each element becomes its distance from its row's largest, plus its position. */
  static final List<Formula> FORMULAS =
      List.of(
          Runs.formula(
              call(
                  "tensor_add",
                  call("tensor_sub", call("tensor_max", T), T),
                  IntStream.range(0, LENGTH).boxed().toList())));

  private Workload() {}

  static List<Cell> rows(int from, int count) {
    return IntStream.range(from, from + count)
        .mapToObj(
            row ->
                row % 5 == 3 ? null : Cell.of(DType.INT32, Shape.of(LENGTH), i -> (double) i * row))
        .toList();
  }

  static void check(int row, Cell result) {
    assertThat(result)
        .as("row %s", row)
        .isEqualTo(
            row % 5 == 3
                ? null
                : Cell.of(DType.INT32, Shape.of(LENGTH), i -> (double) (LENGTH - 1 - i) * row + i));
  }

  /** Streams two batches, and returns the number of rows in each piece. */
  static List<Integer> stream(Context context, int batchRows, int pieceRows, Metrics metrics) {
    Iterator<Integer> firsts = List.of(0, batchRows).iterator();
    List<Integer> sizes = new ArrayList<>();
    int row = 0;
    try (Pipeline<Batch> pipeline =
        new Pipeline<>(
            new Evaluator(
                context,
                FORMULAS,
                new Options((long) pieceRows * (ROW_BYTES + Long.BYTES), Long.MAX_VALUE),
                metrics),
            () -> firsts.hasNext() ? Runs.batch(context, rows(firsts.next(), batchRows)) : null)) {
      for (Pipeline.Piece<Batch> piece = pipeline.next(); piece != null; piece = pipeline.next()) {
        assertThat(piece.from()).isEqualTo(row % batchRows);
        sizes.add(piece.rows());
        for (int at = 0; at < piece.rows(); at++) {
          check(row++, Cell.read(piece.outputs().get(0), at));
        }
      }
    }
    assertThat(row).isEqualTo(2 * batchRows);
    return sizes;
  }

  /** Computes rows in one call, as the engine does. */
  static void evaluate(Context context, int rows) {
    List<Cell> results = Runs.runFormulas(context, Options.DEFAULT, FORMULAS, rows(0, rows)).get(0);
    assertThat(results).hasSize(rows);
    for (int row = 0; row < rows; row++) {
      check(row, results.get(row));
    }
  }

  /** Returns the device that the tests use: a GPU if there is one. */
  static OpenClDevice device(Discovery.Found found) {
    return found.devices().stream()
        .filter(device -> device.listing().isUsable())
        .min(Comparator.comparing(device -> !device.listing().isGpu()))
        .orElse(null);
  }

  static Context context(OpenClBackend backend) {
    return new Context(new Device("the device", "a platform", Device.Kind.GPU), backend);
  }
}
