package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.fusion.Position;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.stream.IntStream;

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
    return Position.ofFlat(lengths(shape), position).coordinates();
  }

  /** Returns the row-major position of some coordinates. */
  static Term position(Shape shape, IntFunction<Term> coordinate) {
    List<Term> coordinates = IntStream.range(0, shape.rank()).mapToObj(coordinate).toList();
    return Position.ofCoordinates(lengths(shape), coordinates).flat();
  }

  private static List<Term> lengths(Shape shape) {
    return Arrays.stream(shape.toLongs()).mapToObj(Term::parameter).toList();
  }

  private static long[] after(Node t, int count) {
    return Arrays.copyOfRange(t.shape().toLongs(), count, t.rank());
  }
}
