package io.sparktensor.gpu.diagnosis;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Evaluator;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.gpu.runtime.Options;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.plan.ExprResolver;
import io.sparktensor.kernels.plan.Formula;
import java.nio.ByteBuffer;
import java.util.List;

/**
 * Runs a small expression on a device, the whole way that a query's takes, and checks the result.
 */
public final class SelfCheck {
  private static final int SIDE = 300;

  private SelfCheck() {}

  /** Returns "passed", or "FAILED: " and the cause. */
  public static String of(Context context) {
    try {
      run(context.alone());
      return "passed";
    } catch (RuntimeException e) {
      return "FAILED: " + e.getMessage();
    }
  }

  /** Sums the columns of a mirrored square that holds 0, 1, 2 and so on. */
  private static void run(Context context) {
    Expr mirrored = Expr.call("tensor_flip", Expr.column("square"), 1);
    List<Formula> sums =
        ExprResolver.resolve(
            Expr.call("tensor_sum", Expr.call("tensor_cast", mirrored, "float64"), 0),
            (name, kind) -> new Formula.TensorInput(0));
    try (Scope scope = new Scope()) {
      TensorColumnBuilder square = scope.own(new TensorColumnBuilder(context.memory(), 0));
      ByteBuffer elements = square.appendMany(new TensorType(DType.INT32, Shape.of(SIDE, SIDE)), 1);
      for (int i = 0; i < SIDE * SIDE; i++) {
        elements.putInt(i);
      }
      Batch batch = scope.own(Batch.of(1, List.of(square.build())));
      TensorColumn result =
          scope.own(
              new Evaluator(context, sums, Options.DEFAULT, Metrics.NONE).evaluate(batch).get(0));
      for (int column = 0; column < SIDE; column++) {
        double sum = result.data().getDouble((long) column * Double.BYTES);
        long expected = SIDE * (SIDE * (SIDE - 1L) / 2 + SIDE - 1 - column);
        if (sum != (double) expected) {
          throw new IllegalStateException(
              "sum %s came out as %s, not %s".formatted(column, sum, expected));
        }
      }
    }
  }
}
