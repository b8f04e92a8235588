package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Term;

/**
 * For a GPU stage with no reduction. An item computes four elements a quarter of the row apart:
 * neighbouring items touch neighbouring memory, and four loads are in flight.
 */
record Pointwise() implements Schedule {
  private static final int ELEMENTS = 4;

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return sizes.elements(stage.root()).overRoundingUp(Term.index(ELEMENTS));
  }

  @Override
  public void emit(int pass, Walk walk, Term item) {
    Term size = walk.sizes().elements(walk.stage().root());
    Term stride = items(pass, walk.stage(), walk.sizes());
    for (int i = 0; i < ELEMENTS; i++) {
      Term flat = item.plus(stride.times(Term.index(i)));
      Term element =
          walk.composer()
              .root(walk.rootAt(flat.min(size.minus(Term.index(1)))), Composer.Folder.NONE);
      walk.code().when(flat.less(size), () -> walk.store(flat, element));
    }
  }
}
