package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Term;

/** For short folds, and folds across memory: a work-item folds one output from start to end. */
record ItemPerOutput() implements Schedule {
  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return sizes.elements(stage.root());
  }

  @Override
  public void emit(int pass, Walk walk, Term item) {
    Composer.Folder serially =
        (reduce, output) ->
            walk.fold(
                reduce.fold(),
                Term.index(0),
                walk.foldedLength(reduce),
                Term.index(1),
                i -> walk.step(reduce, output, i));
    walk.store(item, walk.composer().root(walk.rootAt(item), serially));
  }
}
