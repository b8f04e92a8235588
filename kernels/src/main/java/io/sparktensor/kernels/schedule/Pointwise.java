package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.dialect.OpenClDialect;
import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.StringJoiner;
import java.util.function.IntFunction;

/**
 * For a GPU stage with no reduction. An item computes four elements. Where the sizes are constants
 * that allow it, those are neighbours, which share their index arithmetic and one store. Otherwise
 * they are a quarter of the row apart, so that neighbouring items touch neighbouring memory.
 */
record Pointwise() implements Schedule {
  private static final int ELEMENTS = 4;

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return sizes.elements(stage.root()).overRoundingUp(Term.index(ELEMENTS));
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Node root = walk.stage().root();
    List<Term> lengths = walk.sizes().lengths(root);
    if (!walk.composer().needsCoordinates(root) && divides(walk.sizes().elements(root))) {
      neighbours(
          walk, item, i -> walk.rootAt(item.times(Term.index(ELEMENTS)).plus(Term.index(i))));
    } else if (!lengths.isEmpty() && divides(lengths.get(lengths.size() - 1))) {
      neighbours(walk, item, i -> alongLastAxis(lengths, item, i));
    } else {
      apart(walk, item);
    }
  }

  private static boolean divides(Term length) {
    return length.remainder(Term.index(ELEMENTS)).isIndex(0);
  }

  private static Position alongLastAxis(List<Term> lengths, Term item, int i) {
    int last = lengths.size() - 1;
    List<Term> counts = new ArrayList<>(lengths);
    counts.set(last, lengths.get(last).over(Term.index(ELEMENTS)));
    List<Term> coordinates = new ArrayList<>(Position.ofFlat(counts, item).coordinates());
    coordinates.set(last, coordinates.get(last).times(Term.index(ELEMENTS)).plus(Term.index(i)));
    return Position.ofCoordinates(lengths, coordinates);
  }

  private static void neighbours(KernelScope walk, Term item, IntFunction<Position> place) {
    Code code = walk.code();
    StringJoiner elements = new StringJoiner(", ");
    for (int i = 0; i < ELEMENTS; i++) {
      elements.add(code.text(walk.composer().root(place.apply(i), Composer.Folder.NONE)));
    }
    code.line(
        "STORE_FOUR(%s, %s, %s, %s);"
            .formatted(
                OpenClDialect.stored(walk.stage().root().dtype()),
                code.text(walk.row().pointer(walk.stage().target())),
                code.text(item),
                elements));
  }

  private void apart(KernelScope walk, Term item) {
    Term size = walk.sizes().elements(walk.stage().root());
    Term stride = items(0, walk.stage(), walk.sizes());
    List<Runnable> stores = new ArrayList<>();
    for (int i = 0; i < ELEMENTS; i++) {
      Term flat = item.plus(stride.times(Term.index(i)));
      Term element =
          walk.composer()
              .root(walk.rootAt(flat.min(size.minus(Term.index(1)))), Composer.Folder.NONE);
      // Printing each element before any store puts all the loads in flight together.
      walk.code().text(element);
      stores.add(() -> walk.code().when(flat.less(size), () -> walk.store(flat, element)));
    }
    stores.forEach(Runnable::run);
  }
}
