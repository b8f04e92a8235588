package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.dialect.Code;
import io.sparktensor.kernels.fusion.Composer;
import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;

/**
 * For a transpose on a GPU. A group computes a square of the root with neighbouring work-items
 * along {@code readAxis}, which is how the source lies in memory, and stores it with them along the
 * last axis. The square passes through local memory.
 */
record TiledTranspose(int readAxis) implements Schedule {
  static final int SIDE = 32;
  private static final int ROWS_AT_ONCE = GROUP_SIZE / SIDE;

  @Override
  public int lanes(int pass) {
    return GROUP_SIZE;
  }

  @Override
  public Term items(int pass, Stage stage, Sizes sizes) {
    return Sizes.product(squares(stage, sizes));
  }

  private List<Term> squares(Stage stage, Sizes sizes) {
    List<Term> counts = sizes.lengths(stage.root());
    for (int axis : new int[] {readAxis, counts.size() - 1}) {
      counts.set(axis, counts.get(axis).overRoundingUp(Term.index(SIDE)));
    }
    return counts;
  }

  @Override
  public void emit(int pass, KernelScope walk, Term item) {
    Code code = walk.code();
    Node root = walk.stage().root();
    List<Term> square = Position.ofFlat(squares(walk.stage(), walk.sizes()), item).coordinates();
    Term own = code.placeInGroup();
    Term x = own.remainder(Term.index(SIDE));
    List<Term> ys =
        IntStream.range(0, SIDE / ROWS_AT_ONCE)
            .mapToObj(i -> own.over(Term.index(SIDE)).plus(Term.index((long) i * ROWS_AT_ONCE)))
            .toList();
    // The extra column keeps a column's elements in different banks.
    Code.Array shared = code.sharedArray(Scalar.holding(root.dtype()), SIDE, SIDE + 1);
    for (Term y : ys) {
      code.set(
          shared,
          walk.composer().root(at(walk, square, x, y).position(), Composer.Folder.NONE),
          y,
          x);
    }
    code.barrier();
    for (Term y : ys) {
      Place place = at(walk, square, y, x);
      Term element = code.get(shared, x, y);
      code.when(place.inside(), () -> walk.store(place.position().flat(), element));
    }
  }

  /** A position, moved into the root if it was not {@code inside}. */
  private record Place(Position position, Term inside) {}

  private Place at(KernelScope walk, List<Term> square, Term alongRead, Term alongLast) {
    List<Term> lengths = walk.sizes().lengths(walk.stage().root());
    List<Term> coordinates = new ArrayList<>(square);
    Term inside = Term.integer(Scalar.BOOL, 1);
    for (int axis : new int[] {readAxis, lengths.size() - 1}) {
      Term coordinate =
          square.get(axis).times(Term.index(SIDE)).plus(axis == readAxis ? alongRead : alongLast);
      inside = inside.and(coordinate.less(lengths.get(axis)));
      coordinates.set(axis, coordinate.min(lengths.get(axis).minus(Term.index(1))));
    }
    return new Place(Position.ofCoordinates(lengths, coordinates), inside);
  }
}
