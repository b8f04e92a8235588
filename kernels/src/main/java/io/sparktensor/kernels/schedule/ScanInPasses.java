package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Scan;
import io.sparktensor.kernels.ir.Term;
import java.util.List;

/**
 * Scans a long lane with a work-group for each stretch of it. The groups fold their stretches; one
 * scans those states; and then each scans its stretch from the state before it.
 */
record ScanInPasses() implements Schedule {
  static final int STRETCH = 8 * GROUP_SIZE;

  private static final int BANKS = 32;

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
    Term own = code.placeInGroup();
    Term all = Term.index(GROUP_SIZE);
    if (pass == 0) {
      List<Term> share =
          walk.fold(fold, own, length, all, i -> ScanLanes.step(fold, lane.readAll(first.plus(i))));
      IN_GROUP.scan(
          walk,
          composer.start(fold),
          all,
          i -> share,
          (i, state) ->
              code.when(i.equalTo(all.minus(Term.index(1))), () -> states.store(item, state)));
      return;
    }
    Accumulator before = new Accumulator(walk, fold, composer.start(fold));
    code.when(
        Term.index(0).less(first),
        () -> before.merge(states.load(item.minus(Term.index(1)).max(Term.index(0)))));
    // A work-item scans neighbours, but global memory is fast only if its neighbours touch those.
    List<Code.Array> elements =
        scan.sources().stream()
            .map(source -> stretchOf(code, Scalar.holding(source.dtype())))
            .toList();
    Scalar resultType = fold.finish().type();
    Code.Array results =
        resultType == elements.get(0).type() ? elements.get(0) : stretchOf(code, resultType);
    code.unrolled(
        STRETCH / GROUP_SIZE,
        round -> {
          Term i = own.plus(round.times(all));
          List<Term> read = lane.readAll(first.plus(i.min(length.minus(Term.index(1)))));
          for (int source = 0; source < read.size(); source++) {
            code.set(elements.get(source), read.get(source), cell(i));
          }
        });
    code.barrier();
    IN_GROUP.scan(
        walk,
        before.state(),
        length,
        i -> ScanLanes.step(fold, elements.stream().map(each -> code.get(each, cell(i))).toList()),
        (i, state) -> code.set(results, composer.finish(fold, state), cell(i)));
    code.barrier();
    code.loop(own, length, all, i -> lane.store(first.plus(i), code.get(results, cell(i))));
  }

  private static Code.Array stretchOf(Code code, Scalar type) {
    return code.sharedArray(type, STRETCH + STRETCH / BANKS);
  }

  /** The gaps keep the work-items' shares in different banks of local memory. */
  private static Term cell(Term i) {
    return i.plus(i.over(Term.index(BANKS)));
  }
}
