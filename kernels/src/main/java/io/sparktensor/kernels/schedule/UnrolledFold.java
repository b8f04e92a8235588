package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

/**
 * Folds several outputs in one loop. Their additions do not wait for each other, and what they have
 * in common is computed once. Each still folds its elements in order.
 */
final class UnrolledFold {
  /** A heavier stage is busy enough as it is, and copies of it would be too much for the JIT. */
  static final int MAX_WEIGHT = 130;

  private UnrolledFold() {}

  /**
   * Returns the stage's root at {@code count} places.
   *
   * @param eachFolded emits a loop, with the given body, over the positions that an output folds
   */
  static List<Term> roots(
      KernelScope walk,
      int count,
      IntFunction<Position> place,
      Consumer<Consumer<Position>> eachFolded) {
    Composer composer = walk.composer();
    Reduce reduce = Objects.requireNonNull(walk.stage().reduce());
    List<Term> start = composer.start(reduce.fold());
    List<Position> outputs = new ArrayList<>();
    List<Accumulator> totals = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      // Composing emits nothing, so this only learns which output the place reads.
      composer.root(
          place.apply(i),
          (same, output) -> {
            outputs.add(output);
            return start;
          });
      totals.add(new Accumulator(walk, reduce.fold(), start));
    }
    if (!outputs.isEmpty()) {
      eachFolded.accept(
          folded -> {
            for (int i = 0; i < count; i++) {
              totals.get(i).merge(composer.step(reduce, outputs.get(i), folded));
            }
          });
    }
    return IntStream.range(0, count)
        .mapToObj(i -> composer.root(place.apply(i), (same, output) -> totals.get(i).state()))
        .toList();
  }
}
