package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * For a CPU, where an output's elements lie far apart, as the days of a grid's cell do. The first
 * kernel reads the source in its own order, and keeps every output's state in the partials. The
 * second finishes them. Each output still folds its elements in order.
 *
 * @param rounds how many elements a state takes in between its load and its store
 */
record FoldAcross(int rounds) implements Schedule {
  /** A shorter fold, or a smaller source, stays in the cache whatever the order. */
  private static final int MIN_FOLDED = 16;

  private static final int MIN_ELEMENTS = 1 << 13;
  private static final int MIN_WIDTH = 16;

  /** The sizes are constants. */
  static boolean suits(Stage stage, Sizes sizes) {
    Reduce reduce = stage.reduce();
    if (reduce == null || !stage.foldsAcross()) {
      return false;
    }
    List<Term> lengths = sizes.lengths(reduce.sources().get(0));
    long elements = Sizes.product(lengths).number();
    return elements >= MIN_ELEMENTS
        && lengths.get(lengths.size() - 1).number() >= MIN_WIDTH
        && Sizes.product(sizes.folded(reduce)).number() >= MIN_FOLDED
        && sizes.elements(stage.root()).number() == sizes.elements(reduce).number()
        // Filters and resizes read each element many times, and find it in the cache.
        && stage.reads().stream().anyMatch(read -> sizes.elements(read).number() >= elements);
  }

  @Override
  public int passes() {
    return 2;
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return Term.index(1);
  }

  @Override
  public boolean hasPartials() {
    return true;
  }

  @Override
  public long partialBytes(Stage stage, Sizes sizes) {
    Reduce reduce = Objects.requireNonNull(stage.reduce());
    return StoredStates.bytes(reduce.fold(), sizes.elements(reduce));
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Reduce reduce = Objects.requireNonNull(walk.stage().reduce());
    Code code = walk.code();
    Term outputs = walk.sizes().elements(reduce);
    StoredStates states = new StoredStates(walk, reduce.fold(), outputs);
    if (pass == 1) {
      LoopNest.nest(
          code,
          walk.sizes().lengths(walk.stage().root()),
          at ->
              walk.store(
                  at.flat(),
                  walk.composer().root(at, (same, output) -> states.load(output.flat()))));
      return;
    }
    code.loop(outputs, i -> states.store(i, walk.composer().start(reduce.fold())));
    List<Term> lengths = walk.sizes().lengths(reduce.sources().get(0));
    int axis = Integer.SIZE - 1 - Integer.numberOfLeadingZeros(reduce.axes().mask());
    Term length = lengths.get(axis);
    Term whole = length.minus(length.remainder(Term.index(rounds)));
    LoopNest.nest(
        code,
        lengths.subList(0, axis),
        outer -> {
          code.loop(
              Term.index(0),
              whole,
              Term.index(rounds),
              first -> fold(walk, states, outer, first, rounds));
          if (rounds > 1) {
            code.loop(whole, length, Term.index(1), i -> fold(walk, states, outer, i, 1));
          }
        });
  }

  /** Folds {@code count} entries of the last folded axis, from {@code first} on. */
  private static void fold(
      KernelScope walk, StoredStates states, Position outer, Term first, int count) {
    Reduce reduce = Objects.requireNonNull(walk.stage().reduce());
    Composer composer = walk.composer();
    Fold fold = reduce.fold();
    List<Term> lengths = walk.sizes().lengths(reduce.sources().get(0));
    int last = outer.coordinates().size();
    List<Term> kept = new ArrayList<>();
    List<Term> folded = new ArrayList<>();
    for (int axis = 0; axis <= last; axis++) {
      boolean isFolded = reduce.axes().has(axis);
      if (axis < last) {
        (isFolded ? folded : kept).add(outer.coordinates().get(axis));
      }
      if (isFolded && reduce.keepdims()) {
        kept.add(Term.index(0));
      }
    }
    LoopNest.nest(
        walk.code(),
        lengths.subList(last + 1, lengths.size()),
        inner -> {
          kept.addAll(inner.coordinates());
          Position output = Position.ofCoordinates(walk.sizes().lengths(reduce), kept);
          List<Term> state = states.load(output.flat());
          for (int round = 0; round < count; round++) {
            List<Term> place = new ArrayList<>(folded);
            place.add(first.plus(Term.index(round)));
            Position at = Position.ofCoordinates(walk.sizes().folded(reduce), place);
            state = composer.merge(fold, state, composer.step(reduce, output, at));
          }
          states.store(output.flat(), state);
        });
  }
}
