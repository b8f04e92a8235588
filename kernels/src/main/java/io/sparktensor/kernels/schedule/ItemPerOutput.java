package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import java.util.Objects;
import java.util.function.IntFunction;

/**
 * For short folds, and folds across memory: a work-item folds each of its {@code outputs} from
 * start to end. Several keep enough loads in flight where the fold is very short.
 */
record ItemPerOutput(int outputs) implements Schedule {
  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return sizes.elements(stage.root()).overRoundingUp(Term.index(outputs));
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Reduce reduce = Objects.requireNonNull(walk.stage().reduce());
    Term size = walk.sizes().elements(walk.stage().root());
    Term stride = items(pass, walk.stage(), walk.sizes());
    IntFunction<Term> flat = i -> item.plus(stride.times(Term.index(i)));
    List<Term> elements =
        UnrolledFold.roots(
            walk,
            outputs,
            i -> walk.rootAt(flat.apply(i).min(size.minus(Term.index(1)))),
            body ->
                walk.code()
                    .loop(
                        walk.foldedLength(reduce),
                        i -> body.accept(Position.ofFlat(walk.sizes().folded(reduce), i))));
    for (int i = 0; i < outputs; i++) {
      Term at = flat.apply(i);
      Term element = elements.get(i);
      walk.code().when(at.less(size), () -> walk.store(at, element));
    }
  }
}
