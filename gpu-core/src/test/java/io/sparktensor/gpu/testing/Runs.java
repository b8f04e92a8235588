package io.sparktensor.gpu.testing;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Evaluator;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.gpu.runtime.Options;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.plan.ExprResolver;
import io.sparktensor.kernels.plan.Formula;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/** Runs expressions whose one column holds given cells. */
public final class Runs {
  public static final Expr T = Expr.column("t");
  public static final Options SPECIALIZED = new Options(Options.DEFAULT.batchBytes(), 0);

  private Runs() {}

  public static Formula formula(Expr expr) {
    return ExprResolver.resolve(expr, (name, kind) -> new Formula.TensorInput(0)).get(0);
  }

  public static Formula literal(Cell cell) {
    byte[] bytes = new byte[cell.type().bytes()];
    cell.data().get(0, bytes);
    return new Formula.TensorLiteral(new HeapTensor(cell.type(), bytes), false);
  }

  /** Returns the values and the indices of {@code tensor_topk}. */
  public static List<Formula> top(Formula t, long k, long axis) {
    List<Formula> arguments =
        List.of(
            t, new Formula.ValueLiteral(k), new Formula.ValueLiteral(axis), new Formula.Absent());
    Formula.Call top = new Formula.Call("tensor_topk", arguments);
    return List.of(new Formula.Part(top, 0), new Formula.Part(top, 1));
  }

  public static Batch batch(Context context, List<Cell> cells) {
    try (TensorColumnBuilder builder = new TensorColumnBuilder(context.memory(), 0)) {
      for (Cell cell : cells) {
        if (cell == null) {
          builder.appendNull();
        } else {
          builder.appendMany(cell.type(), 1).put(cell.data().duplicate());
        }
      }
      return Batch.of(cells.size(), List.of(builder.build()));
    }
  }

  /** Returns each expression's cells. */
  public static List<List<Cell>> run(
      Context context, Options options, List<Expr> exprs, List<Cell> cells) {
    return runFormulas(context, options, exprs.stream().map(Runs::formula).toList(), cells);
  }

  public static List<List<Cell>> runFormulas(
      Context context, Options options, List<Formula> formulas, List<Cell> cells) {
    List<List<Cell>> results = new ArrayList<>();
    try (Batch batch = batch(context, cells)) {
      for (TensorColumn column :
          new Evaluator(context, formulas, options, Metrics.NONE).evaluate(batch)) {
        try (column) {
          results.add(
              IntStream.range(0, cells.size()).mapToObj(row -> Cell.read(column, row)).toList());
        }
      }
    }
    return results;
  }

  public static Cell run(Context context, Expr expr, Cell cell) {
    return run(context, Options.DEFAULT, List.of(expr), List.of(cell)).get(0).get(0);
  }
}
