package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Scan;
import io.sparktensor.kernels.ir.Term;
import java.util.List;

/**
 * A scan with {@code width} work-items for each lane: one, or a whole group. In a group each folds
 * a stretch of the lane, and then scans it from the state of the stretches before.
 */
record ScanLanes(int width) implements Schedule {
  @Override
  public int lanes(int pass) {
    return width;
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return Lane.count(stage, sizes, ((Scan) stage.root()).axis());
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Scan scan = (Scan) walk.stage().root();
    Lane lane = new Lane(walk, scan.axis(), item);
    Code code = walk.code();
    Composer composer = walk.composer();
    Fold fold = scan.fold();
    Term from = Term.index(0);
    Term below = lane.length();
    Accumulator total = new Accumulator(walk, fold, composer.start(fold));
    if (width > 1) {
      Term own = code.placeInGroup();
      Term stretch = lane.length().overRoundingUp(Term.index(width));
      from = own.times(stretch);
      below = from.plus(stretch).min(below);
      List<Term> state =
          walk.fold(fold, from, below, Term.index(1), i -> composer.step(fold, lane.read(i)));
      SharedStates shared = new SharedStates(code, state);
      shared.publish(state);
      code.loop(own, other -> total.merge(shared.of(other)));
    }
    code.loop(
        from,
        below,
        Term.index(1),
        i -> {
          total.merge(composer.step(fold, lane.read(i)));
          lane.store(i, composer.finish(fold, total.state()));
        });
  }
}
