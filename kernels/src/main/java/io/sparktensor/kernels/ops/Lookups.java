package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Histogram;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Sort;
import io.sparktensor.kernels.ir.Term;
import java.util.Arrays;
import java.util.List;
import java.util.function.UnaryOperator;
import java.util.stream.Stream;

/** Operations that look elements up by other elements. */
public final class Lookups {
  /** More candidates than this are sorted and searched. */
  private static final int MAX_COMPARED = 32;

  private Lookups() {}

  /** Picks entries of one axis, as {@code numpy.take} does. */
  public static Node take(Node t, Operand indices, long written) {
    int axis = Axes.resolve(written, t.shape());
    int length = t.shape().length(axis);
    Node given = indices.tensor();
    if (!given.isEmpty() && (given.dtype().isFloat() || length == 0)) {
      throw new TensorException(
          given.dtype().isFloat()
              ? "indices must be integers, not " + given.dtype()
              : "axis %s of shape %s is empty, so every index is out of range"
                  .formatted(written, t.shape()));
    }
    long[] own = t.shape().toLongs();
    Shape shape =
        Shape.ofLongs(
            Stream.of(
                    Arrays.copyOf(own, axis),
                    given.shape().toLongs(),
                    Arrays.copyOfRange(own, axis + 1, own.length))
                .flatMapToLong(Arrays::stream)
                .toArray());
    Node inRange =
        Elementwise.of(
            DType.INT32,
            given,
            stored -> {
              Term index = Conditions.saturated(given.dtype(), stored);
              Term count = Term.parameter(length).to(Scalar.LONG);
              Term zero = index.like(0);
              return index
                  .less(zero)
                  .select(index.plus(count), index)
                  .min(count.minus(index.like(1)))
                  .max(zero)
                  .to(Scalar.INT);
            });
    Node taken =
        Reindex.gathering(
            t,
            Reindex.repeating(inRange, shape, place -> Term.axis(axis + place)),
            (place, pick) ->
                place == axis ? pick : Term.axis(place < axis ? place : place + given.rank() - 1));
    return given.isEmpty()
        ? taken
        : Conditions.integersWithin(
            taken,
            indices,
            -length,
            length - 1L,
            "tensor_take",
            index ->
                "index %s is out of range for axis %s of shape %s"
                    .formatted(index, written, t.shape()));
  }

  /** Tells for each element of {@code a} whether {@code b} has an equal one. */
  public static Node isIn(Operand a, Operand b) {
    List<Node> sides = Comparisons.comparable(a, b);
    Node values = Movement.flatten(sides.get(0));
    Node candidates = Movement.flatten(sides.get(1));
    long count = candidates.shape().size();
    Node found;
    if (count <= MAX_COMPARED && count * values.shape().size() <= Shape.MAX_ELEMENTS) {
      Node pairs = equal(Reindex.reshaping(candidates, Shape.ofLongs(count, 1)), values);
      found = Extremes.any(new Reduction(pairs, Axes.of(0).orAll(pairs.shape()), false, false));
    } else {
      Node sorted =
          at(candidates, new Sort(Sorts.equalityKeys(candidates), Long.SIZE, 0, (int) count));
      found =
          equal(at(sorted, search(Sorts.equalityKeys(sorted), Sorts.equalityKeys(values))), values);
    }
    return Reindex.reshaping(found, sides.get(0).shape());
  }

  /** Finds by bisection, for each of {@code wanted}, the last of the keys that is not above it. */
  private static Node search(Node keys, Node wanted) {
    int last = keys.shape().size() - 1;
    Node position = Arithmetic.filled(DType.INT32, wanted.shape(), 0);
    for (int stride = Integer.highestOneBit(last); stride > 0; stride /= 2) {
      Term step = Term.parameter(stride);
      UnaryOperator<Term> ahead = at -> at.min(Term.parameter(last).minus(step)).plus(step);
      Node probed = Reindex.gathering(keys, position, (axis, at) -> ahead.apply(at));
      position =
          new Elementwise(
              DType.INT32,
              wanted.shape(),
              List.of(position, probed, wanted),
              x ->
                  x.get(1)
                      .lessOrEqual(x.get(2))
                      .select(ahead.apply(x.get(0).to(Scalar.INDEX)).to(Scalar.INT), x.get(0)));
    }
    return position;
  }

  private static Node at(Node vector, Node positions) {
    return Reindex.gathering(vector, positions, (axis, position) -> position);
  }

  private static Node equal(Node a, Node b) {
    return Comparisons.compare(
        new Operand.Strong(a), new Operand.Strong(b), Comparisons.Relation::equal);
  }

  /** Counts each of the values 0 to {@code length - 1} among all elements. */
  public static Node binCount(Node t, int length) {
    if (t.dtype().isFloat()) {
      throw new TensorException(
          "t must be integers, not " + t.dtype() + "; scale it and cast it first");
    }
    if (t.isEmpty()) {
      return Arithmetic.filled(DType.INT64, Shape.of(length), 0);
    }
    return new Histogram(
        Elementwise.of(
            DType.INT32,
            t,
            stored -> {
              Term value = Conditions.saturated(t.dtype(), stored);
              Term inRange =
                  value
                      .like(0)
                      .lessOrEqual(value)
                      .and(value.less(Term.parameter(length).to(Scalar.LONG)));
              return inRange.select(value, value.like(-1)).to(Scalar.INT);
            }),
        length);
  }
}
