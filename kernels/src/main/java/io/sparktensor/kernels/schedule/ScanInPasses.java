package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Scan;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.function.Function;

/**
 * Scans a long lane with a work-group for each stretch of it. The groups fold their stretches; one
 * scans those states; and then each scans its stretch from the state before it.
 */
record ScanInPasses() implements Schedule {
  static final int STRETCH = 16 * GROUP_SIZE;

  private static final ScanLanes IN_GROUP = new ScanLanes(GROUP_SIZE);

  @Override
  public int passes() {
    return 3;
  }

  @Override
  public int lanes(int pass) {
    return GROUP_SIZE;
  }

  private static Term stretches(Stage stage, Sizes sizes) {
    return Lane.sourceLength(stage, sizes, ((Scan) stage.root()).axis())
        .overRoundingUp(Term.index(STRETCH));
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    Term lanes = IN_GROUP.items(0, stage, sizes);
    return pass == 1 ? lanes : lanes.times(stretches(stage, sizes));
  }

  @Override
  public boolean hasPartials() {
    return true;
  }

  @Override
  public long partialBytes(Stage stage, Sizes sizes) {
    return StoredStates.bytes(((Scan) stage.root()).fold(), items(0, stage, sizes));
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Scan scan = (Scan) walk.stage().root();
    Fold fold = scan.fold();
    Composer composer = walk.composer();
    Code code = walk.code();
    StoredStates states = new StoredStates(walk, fold, items(0, walk.stage(), walk.sizes()));
    Term stretches = stretches(walk.stage(), walk.sizes());
    if (pass == 1) {
      Term first = item.times(stretches);
      IN_GROUP.scan(
          walk,
          composer.start(fold),
          stretches,
          i -> states.load(first.plus(i)),
          (i, state) -> states.store(first.plus(i), state));
      return;
    }
    Lane lane = new Lane(walk, scan.axis(), item.over(stretches));
    Term first = item.remainder(stretches).times(Term.index(STRETCH));
    Term length = lane.length().minus(first).min(Term.index(STRETCH));
    Function<Term, List<Term>> read = i -> composer.step(fold, lane.read(first.plus(i)));
    if (pass == 0) {
      IN_GROUP.scan(
          walk,
          composer.start(fold),
          length,
          read,
          (i, state) ->
              code.when(i.equalTo(length.minus(Term.index(1))), () -> states.store(item, state)));
      return;
    }
    Accumulator before = new Accumulator(walk, fold, composer.start(fold));
    code.when(
        Term.index(0).less(first),
        () -> before.merge(states.load(item.minus(Term.index(1)).max(Term.index(0)))));
    IN_GROUP.scan(
        walk,
        before.state(),
        length,
        read,
        (i, state) -> lane.store(first.plus(i), composer.finish(fold, state)));
  }
}
