package io.sparktensor.kernels.fusion;

import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * An element's place in a shape, both as coordinates and as a row-major position. Only terms that
 * are used get printed, so work that needs no coordinates does no division.
 */
public final class Position {
  private final List<Term> lengths;
  private final List<Term> coordinates;
  private final Term flat;
  private final boolean fromFlat;

  /** The elements already composed at this position. */
  final Map<Node, Term> elements = new HashMap<>();

  private Position(List<Term> lengths, List<Term> coordinates, Term flat, boolean fromFlat) {
    this.lengths = lengths;
    this.coordinates = coordinates;
    this.flat = flat;
    this.fromFlat = fromFlat;
  }

  public static Position ofCoordinates(List<Term> lengths, List<Term> coordinates) {
    return new Position(lengths, coordinates, flatten(lengths, coordinates), false);
  }

  public static Position ofFlat(List<Term> lengths, Term flat) {
    Term[] coordinates = new Term[lengths.size()];
    Term rest = flat;
    for (int axis = lengths.size() - 1; axis >= 0; axis--) {
      coordinates[axis] = axis == 0 ? rest : rest.remainder(lengths.get(axis));
      rest = rest.over(lengths.get(axis));
    }
    return new Position(lengths, List.of(coordinates), flat, true);
  }

  /** Returns the place in a reduction's source of one output's one folded element. */
  static Position within(Reduce reduce, List<Term> lengths, Position output, Position folded) {
    List<Term> coordinates = new ArrayList<>();
    Term flat = Term.index(0);
    int keptSoFar = 0;
    int foldedSoFar = 0;
    for (int start = 0, end = 0; start < lengths.size(); start = end) {
      // Neighbouring axes of one kind stay together as one index.
      boolean isFolded = reduce.axes().has(start);
      while (end < lengths.size() && reduce.axes().has(end) == isFolded) {
        end++;
      }
      Position part = isFolded ? folded : output;
      int from = isFolded ? foldedSoFar : reduce.keepdims() ? start : keptSoFar;
      int to = from + end - start;
      coordinates.addAll(part.coordinates.subList(from, to));
      flat = flat.times(Sizes.product(lengths.subList(start, end))).plus(part.span(from, to));
      foldedSoFar += isFolded ? end - start : 0;
      keptSoFar += isFolded ? 0 : end - start;
    }
    return new Position(lengths, coordinates, flat, false);
  }

  /** Returns the row-major position within some neighbouring axes. */
  private Term span(int from, int to) {
    if (!fromFlat) {
      return flatten(lengths.subList(from, to), coordinates.subList(from, to));
    }
    Term outer = flat.over(Sizes.product(lengths.subList(to, lengths.size())));
    return from == 0 ? outer : outer.remainder(Sizes.product(lengths.subList(from, to)));
  }

  private static Term flatten(List<Term> lengths, List<Term> coordinates) {
    Term flat = Term.index(0);
    for (int axis = 0; axis < lengths.size(); axis++) {
      flat = flat.times(lengths.get(axis)).plus(coordinates.get(axis));
    }
    return flat;
  }

  public Term flat() {
    return flat;
  }

  public List<Term> coordinates() {
    return coordinates;
  }

  Term coordinate(int axis) {
    return coordinates.get(axis);
  }
}
