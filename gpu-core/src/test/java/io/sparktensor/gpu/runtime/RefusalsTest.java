package io.sparktensor.gpu.runtime;

import static io.sparktensor.gpu.testing.Runs.T;
import static io.sparktensor.kernels.Expr.call;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.plan.Formula;
import java.util.Iterator;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

/** Rows that fail on their elements, which only the device sees, and outputs that may fail. */
class RefusalsTest {
  private static final Formula LOOKUP = Runs.formula(call("tensor_take", List.of(10, 20, 30), T));
  private static final List<Cell> INDICES =
      List.of(
          Cell.vector(DType.INT64, 2, -3),
          Cell.vector(DType.INT64, 0, 1e15, 1),
          Cell.vector(DType.INT64, 1));

  @AfterEach
  void nothingIsLeaked() {
    assertThat(Devices.leasedBytes()).isZero();
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void theRowsBeforeARefusedOneAreGiven(String device) {
    Context context = TestDevices.context(device);
    Iterator<List<Cell>> batches = List.of(INDICES, INDICES).iterator();
    try (Pipeline<Batch> pipeline =
        new Pipeline<>(
            new Evaluator(context, List.of(LOOKUP), Options.DEFAULT, Metrics.NONE),
            () -> batches.hasNext() ? Runs.batch(context, batches.next()) : null)) {
      Pipeline.Piece<Batch> piece = pipeline.next();
      assertThat(piece.rows()).isEqualTo(1);
      assertThat(Cell.read(piece.outputs().get(0), 0)).isEqualTo(Cell.vector(DType.INT64, 30, 10));
      assertThatThrownBy(pipeline::next)
          .hasMessage(
              "tensor_take: index 1000000000000000 is out of range for axis 0 of shape [3]");
    }
  }

  @ParameterizedTest
  @MethodSource(TestDevices.ALL)
  void aLenientOutputIsNullOnlyWhereItFails(String device) {
    Formula pair = new Formula.Try(Runs.formula(call("tensor_reshape", T, List.of(2))));
    List<Formula> outputs =
        List.of(new Formula.Try(LOOKUP), pair, Runs.formula(call("tensor_min", T)));
    List<List<Cell>> results =
        Runs.runFormulas(TestDevices.context(device), Options.DEFAULT, outputs, INDICES);
    assertThat(results.get(0))
        .containsExactly(Cell.vector(DType.INT64, 30, 10), null, Cell.vector(DType.INT64, 20));
    assertThat(results.get(1)).containsExactly(INDICES.get(0), null, null);
    assertThat(results.get(2)).extracting(cell -> cell.bits(0)).containsExactly(-3L, 0L, 1L);
  }

  @Test
  void floatsAreNotCountedEvenIfThereAreNone() {
    assertThatThrownBy(
            () ->
                Runs.run(
                    TestDevices.context("jvm"),
                    call("tensor_bincount", T, 3),
                    Cell.vector(DType.FLOAT32)))
        .hasMessageStartingWith("tensor_bincount: t must be integers, not float32");
  }

  @Test
  void aLenientOutputDoesNotHideTheSameFailureInAStrictOne() {
    List<Formula> outputs = List.of(new Formula.Try(LOOKUP), LOOKUP);
    assertThatThrownBy(
            () -> Runs.runFormulas(TestDevices.context("jvm"), Options.DEFAULT, outputs, INDICES))
        .hasMessageStartingWith("tensor_take: index");
  }
}
