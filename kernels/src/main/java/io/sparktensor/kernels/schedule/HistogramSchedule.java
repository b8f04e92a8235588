package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;

/**
 * A histogram: one kernel clears the bins, and the next counts into them. The counts are integers,
 * so the order of the atomic additions does not show.
 */
record HistogramSchedule() implements Schedule {
  @Override
  public int passes() {
    return 2;
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return sizes.elements(pass == 0 ? stage.root() : stage.root().sources().get(0));
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    if (pass == 0) {
      walk.store(item, Term.integer(Scalar.LONG, 0));
      return;
    }
    Code code = walk.code();
    Node bins = walk.stage().root().sources().get(0);
    Term bin = walk.composer().source(bins, Position.ofFlat(walk.sizes().lengths(bins), item));
    String counts = code.text(walk.row().pointer(walk.stage().target()));
    code.when(
        bin.like(0).lessOrEqual(bin),
        () -> code.line("countUp(%s, %s);".formatted(counts, code.text(bin))));
  }
}
