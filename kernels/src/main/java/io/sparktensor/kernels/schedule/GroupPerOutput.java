package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.Objects;
import java.util.function.BiFunction;

/**
 * For long folds along memory. The {@code width} work-items of an output each fold every width-th
 * element, then merge through local memory. Work-items past the last item repeat it and store
 * nothing, because all of a group must reach each barrier.
 */
record GroupPerOutput(int width) implements Schedule {
  /** Eight work-items still read whole 32-byte sectors of float32. */
  private static final int NARROW = 8;

  private static final int MAX_NARROW_FOLD = 512;
  private static final int WARP = 32;
  private static final int MAX_WARP_FOLD = 4096;

  static GroupPerOutput folding(long length) {
    return new GroupPerOutput(
        length <= MAX_NARROW_FOLD ? NARROW : length <= MAX_WARP_FOLD ? WARP : GROUP_SIZE);
  }

  @Override
  public int lanes(int pass) {
    return width;
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return sizes.elements(stage.root());
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Reduce reduce = Objects.requireNonNull(walk.stage().reduce());
    emit(walk, item, walk.foldedLength(reduce), (output, i) -> walk.step(reduce, output, i));
  }

  /** Folds the {@code length} states that {@code part} gives for an output. */
  void emit(KernelScope walk, Term item, Term length, BiFunction<Position, Term, List<Term>> part) {
    Code code = walk.code();
    Term lane = code.evaluate(Scalar.INDEX, "(int) get_local_id(0) % " + width);
    Composer.Folder together =
        (reduce, output) ->
            mergeLanes(
                walk,
                reduce,
                lane,
                walk.fold(
                    reduce.fold(), lane, length, Term.index(width), i -> part.apply(output, i)));
    Term element = walk.composer().root(walk.rootAt(item), together);
    Term live = code.evaluate(Scalar.BOOL, "id / " + width + " < items");
    code.when(live.and(lane.equalTo(Term.index(0))), () -> walk.store(item, element));
  }

  private List<Term> mergeLanes(KernelScope walk, Reduce reduce, Term lane, List<Term> own) {
    Code code = walk.code();
    SharedStates shared = new SharedStates(code, own);
    Term self = code.placeInGroup();
    Accumulator total = new Accumulator(walk, reduce.fold(), own);
    shared.publish(own);
    // Each round leaves an eighth of the states.
    for (int held = width; held > 1; held = Math.max(held / NARROW, 1)) {
      Term left = Term.index(Math.max(held / NARROW, 1));
      Term end = Term.index(held);
      code.when(
          lane.less(left),
          () ->
              code.loop(left, end, left, distance -> total.merge(shared.of(self.plus(distance)))));
      if (held > NARROW) {
        code.when(lane.less(left), () -> shared.put(total.state()));
        code.barrier();
      }
    }
    return total.state();
  }
}
