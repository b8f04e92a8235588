package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/**
 * For a CPU. A row is one item, walked with a loop for each axis, so that no element costs a
 * division. Where nothing needs a coordinate, the axes merge into one loop.
 */
record LoopNest() implements Schedule {
  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return Term.index(1);
  }

  @Override
  public void emit(int pass, Walk walk, Term item) {
    Composer composer = walk.composer();
    Composer.Folder serially =
        (reduce, output) -> {
          Accumulator total = new Accumulator(walk, reduce.fold(), composer.start(reduce.fold()));
          nest(
              walk.code(),
              walk.sizes().folded(reduce),
              new ArrayList<>(),
              at -> total.merge(composer.step(reduce, output, at)));
          return total.state();
        };
    Node root = walk.stage().root();
    Consumer<Position> body = at -> walk.store(at.flat(), composer.root(at, serially));
    if (composer.needsCoordinates(root)) {
      nest(walk.code(), walk.sizes().lengths(root), new ArrayList<>(), body);
    } else {
      walk.code()
          .loop(
              Term.index(0),
              walk.sizes().elements(root),
              Term.index(1),
              i -> body.accept(walk.rootAt(i)));
    }
  }

  private static void nest(
      Code code, List<Term> lengths, List<Term> coordinates, Consumer<Position> body) {
    if (coordinates.size() == lengths.size()) {
      body.accept(Position.ofCoordinates(lengths, coordinates));
      return;
    }
    Consumer<Term> inner =
        i -> {
          coordinates.add(i);
          nest(code, lengths, coordinates, body);
        };
    Term length = lengths.get(coordinates.size());
    if (length.isIndex(1)) {
      inner.accept(Term.index(0));
    } else {
      code.loop(Term.index(0), length, Term.index(1), inner);
    }
  }
}
