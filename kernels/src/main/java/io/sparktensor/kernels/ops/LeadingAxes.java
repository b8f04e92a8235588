package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;

/**
 * Reshapes between some leading axes and one. Unlike a general reshape, it leaves the other axes
 * their coordinates, so that a loop along those does no division.
 */
final class LeadingAxes {
  private LeadingAxes() {}

  static Node merged(Node t, Shape leading) {
    int count = leading.rank();
    List<Term> coordinates = coordinates(Term.axis(0), leading);
    return Reindex.selecting(
        t,
        Shape.of(leading.size()).followedBy(after(t, count)),
        axis -> axis < count ? coordinates.get(axis) : Term.axis(axis - count + 1));
  }

  static Node split(Node t, Shape leading) {
    int count = leading.rank();
    Term position = position(leading, Term::axis);
    return Reindex.selecting(
        t,
        leading.followedBy(after(t, 1)),
        axis -> axis == 0 ? position : Term.axis(axis + count - 1));
  }

  /** Returns the coordinates of a row-major position. */
  static List<Term> coordinates(Term position, Shape shape) {
    Term[] coordinates = new Term[shape.rank()];
    Term rest = position;
    for (int axis = shape.rank() - 1; axis >= 0; axis--) {
      Term length = Term.parameter(shape.length(axis));
      coordinates[axis] = axis == 0 ? rest : rest.remainder(length);
      rest = rest.over(length);
    }
    return List.of(coordinates);
  }

  /** Returns the row-major position of some coordinates. */
  static Term position(Shape shape, IntFunction<Term> coordinate) {
    Term position = Term.index(0);
    for (int axis = 0; axis < shape.rank(); axis++) {
      position = position.times(Term.parameter(shape.length(axis))).plus(coordinate.apply(axis));
    }
    return position;
  }

  private static long[] after(Node t, int count) {
    return Arrays.copyOfRange(t.shape().toLongs(), count, t.rank());
  }
}
