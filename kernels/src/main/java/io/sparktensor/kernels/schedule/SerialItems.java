package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Term;

/** For a CPU: walks the items of a schedule whose work-items never cooperate, one by one. */
record SerialItems(Schedule inner) implements Schedule {
  @Override
  public int passes() {
    return inner.passes();
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return Term.index(1);
  }

  @Override
  public boolean hasPartials() {
    return inner.hasPartials();
  }

  @Override
  public long partialBytes(Stage stage, Sizes sizes) {
    return inner.partialBytes(stage, sizes);
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    walk.code().loop(inner.items(pass, walk.stage(), walk.sizes()), i -> inner.emit(pass, walk, i));
  }
}
