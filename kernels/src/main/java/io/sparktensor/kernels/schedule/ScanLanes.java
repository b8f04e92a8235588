package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Op;
import io.sparktensor.kernels.ir.Scan;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.function.BiConsumer;
import java.util.function.Function;

/** A scan with {@code width} work-items for each lane: one, or a whole group. */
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
    Composer composer = walk.composer();
    Fold fold = scan.fold();
    scan(
        walk,
        composer.start(fold),
        lane.length(),
        i -> step(fold, lane.readAll(i)),
        (i, state) -> lane.store(i, composer.finish(fold, state)));
  }

  /** Returns the state of one place in a lane, from the sources' elements there. */
  static List<Term> step(Fold fold, List<Term> elements) {
    return fold.step().stream()
        .map(
            part ->
                part.substitute(
                    leaf -> leaf.op() == Op.OPERAND ? elements.get((int) leaf.number()) : leaf))
        .toList();
  }

  /**
   * Gives {@code write} the state after each of so many. In a group each work-item folds a share of
   * them, and then scans it from the state of the shares before.
   */
  void scan(
      KernelScope walk,
      List<Term> start,
      Term length,
      Function<Term, List<Term>> read,
      BiConsumer<Term, List<Term>> write) {
    Code code = walk.code();
    Fold fold = ((Scan) walk.stage().root()).fold();
    Term from = Term.index(0);
    Term below = length;
    Accumulator total = new Accumulator(walk, fold, start);
    if (width > 1) {
      Term share = length.overRoundingUp(Term.index(width));
      from = code.placeInGroup().times(share);
      below = from.plus(share).min(below);
      mergeEarlier(walk, fold, walk.fold(fold, from, below, Term.index(1), read), total);
    }
    code.loop(
        from,
        below,
        Term.index(1),
        i -> {
          total.merge(read.apply(i));
          write.accept(i, total.state());
        });
  }

  /** Merges the states of the work-items before this one into {@code total}, in two levels. */
  private void mergeEarlier(KernelScope walk, Fold fold, List<Term> state, Accumulator total) {
    Code code = walk.code();
    Term own = code.placeInGroup();
    Term side = Term.index((long) Math.sqrt(width));
    Term first = own.minus(own.remainder(side));
    Term one = Term.index(1);
    SharedStates shared = new SharedStates(code, state);
    shared.publish(state);
    List<Term> near = walk.fold(fold, first, own, one, shared::of);
    // The last of each few puts their total in its own place, which none of them has read.
    code.when(
        own.minus(first).equalTo(side.minus(one)),
        () -> shared.put(walk.composer().merge(fold, near, state)));
    code.barrier();
    code.loop(side.minus(one), first, side, other -> total.merge(shared.of(other)));
    total.merge(near);
  }
}
