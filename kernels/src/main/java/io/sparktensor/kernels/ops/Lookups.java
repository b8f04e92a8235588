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

  /** Whether a value goes before or after those that equal it. */
  public enum Side {
    LEFT,
    RIGHT
  }

  private Lookups() {}

  /** Picks entries of one axis, as {@code numpy.take} does. */
  public static Node take(Node t, Operand indices, long written) {
    int axis = Axes.resolve(written, t.shape());
    Node given = indices.tensor();
    long[] own = t.shape().toLongs();
    Shape shape =
        Shape.ofLongs(
            Stream.of(
                    Arrays.copyOf(own, axis),
                    given.shape().toLongs(),
                    Arrays.copyOfRange(own, axis + 1, own.length))
                .flatMapToLong(Arrays::stream)
                .toArray());
    Node taken =
        Reindex.gathering(
            t,
            Reindex.repeating(places(t, given, written), shape, place -> Term.axis(axis + place)),
            (place, pick) ->
                place == axis ? pick : Term.axis(place < axis ? place : place + given.rank() - 1));
    return given.isEmpty() ? taken : checked(taken, t, indices, written, "tensor_take");
  }

  /** Picks within each lane, as {@code numpy.take_along_axis} does. The other axes broadcast. */
  public static Node takeAlongAxis(Node t, Operand indices, long written) {
    int axis = Axes.resolve(written, t.shape());
    Node given = indices.tensor();
    if (given.dtype() == DType.BOOL) {
      throw new TensorException("indices must be integers, not bool");
    }
    boolean fits = given.rank() == t.rank();
    for (int other = 0; fits && other < t.rank(); other++) {
      int length = t.shape().length(other);
      int wanted = given.shape().length(other);
      fits = other == axis || length == wanted || length == 1 || wanted == 1;
    }
    if (!fits) {
      throw new TensorException(
          "t has shape %s and indices has shape %s; they need the same rank, and must broadcast on every axis but %s"
              .formatted(t.shape(), given.shape(), written));
    }
    Shape shape = Movement.broadcast(t.shape().with(axis, 1), given.shape());
    Node picks = shape.size() == 0 ? Reindex.reshaping(given, shape) : given;
    Node taken =
        Reindex.gathering(
            t,
            Movement.broadcastTo(places(t, picks, written), shape),
            (place, pick) ->
                place == axis
                    ? pick
                    : Term.axis(place).min(Term.parameter(t.shape().length(place) - 1L)));
    return taken.isEmpty() ? taken : checked(taken, t, indices, written, "tensor_take_along_axis");
  }

  /** Counts negative indices from the end of an axis, and clamps those that are out of range. */
  private static Node places(Node t, Node indices, long written) {
    int length = t.shape().length(Axes.resolve(written, t.shape()));
    if (!indices.isEmpty() && (indices.dtype().isFloat() || length == 0)) {
      throw new TensorException(
          indices.dtype().isFloat()
              ? "indices must be integers, not " + indices.dtype()
              : "axis %s of shape %s is empty, so every index is out of range"
                  .formatted(written, t.shape()));
    }
    return Elementwise.of(
        DType.INT32,
        indices,
        stored -> {
          Term index = Conditions.saturated(indices.dtype(), stored);
          Term count = Term.parameter(length).to(Scalar.LONG);
          Term zero = index.like(0);
          return index
              .less(zero)
              .select(index.plus(count), index)
              .min(count.minus(index.like(1)))
              .max(zero)
              .to(Scalar.INT);
        });
  }

  private static Node checked(Node taken, Node t, Operand indices, long written, String function) {
    int length = t.shape().length(Axes.resolve(written, t.shape()));
    return Conditions.integersWithin(
        taken,
        indices,
        -length,
        length - 1L,
        function,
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
      Node after = search(Sorts.equalityKeys(sorted), Sorts.equalityKeys(values), Side.RIGHT);
      found = equal(before(sorted, after), values);
    }
    return Reindex.reshaping(found, sides.get(0).shape());
  }

  /** As {@code numpy.searchsorted}, for which no number is weak. */
  public static Node searchSorted(Node sorted, Node values, Side side) {
    if (sorted.rank() != 1) {
      throw new TensorException("sorted has shape " + sorted.shape() + "; it must have one axis");
    }
    DType dtype = Promotion.of(sorted.dtype(), values.dtype());
    SortKeys keys = new SortKeys(dtype);
    return Casts.cast(
        search(
            keys.of(Casts.cast(sorted, dtype), false),
            keys.of(Casts.cast(values, dtype), false),
            side),
        DType.INT64);
  }

  /** Counts by bisection, for each of {@code wanted}, the keys that go before it. */
  private static Node search(Node keys, Node wanted, Side side) {
    int length = keys.shape().size();
    Node count = Elementwise.of(DType.INT32, wanted, any -> Term.integer(Scalar.INT, 0));
    for (int stride = Integer.highestOneBit(length); stride > 0; stride /= 2) {
      Term step = Term.parameter(stride);
      Term latest = Term.parameter(length - stride);
      UnaryOperator<Term> ahead = at -> at.min(latest).plus(step);
      Node probed = Reindex.gathering(keys, count, (axis, at) -> ahead.apply(at).minus(at.like(1)));
      count =
          new Elementwise(
              DType.INT32,
              wanted.shape(),
              List.of(count, probed, wanted),
              x ->
                  (side == Side.LEFT ? x.get(1).less(x.get(2)) : x.get(1).lessOrEqual(x.get(2)))
                      .select(ahead.apply(x.get(0).to(Scalar.INDEX)).to(Scalar.INT), x.get(0)));
    }
    return count;
  }

  /** Returns the element before each of {@code ends}, or the first if there is none. */
  private static Node before(Node vector, Node ends) {
    return Reindex.gathering(vector, ends, (axis, end) -> end.max(end.like(1)).minus(end.like(1)));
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
    Node bins = bins(t, length, -1);
    return t.isEmpty()
        ? Arithmetic.filled(DType.INT64, Shape.of(length), 0)
        : new Histogram(bins, length);
  }

  /**
   * Adds up the weights of each of those values. Sorting brings each bin's weights together, so
   * that they are added in a fixed order and apart from all others.
   */
  public static Node binSums(Node t, int length, Node weights) {
    Node counts = binCount(t, length);
    if (!weights.shape().equals(t.shape())) {
      throw new TensorException(
          "weights has shape %s, but t has shape %s".formatted(weights.shape(), t.shape()));
    }
    if (t.isEmpty()) {
      return Casts.cast(counts, DType.FLOAT64);
    }
    Node bins = Movement.flatten(bins(t, length, length));
    int bits =
        length < 1 << Byte.SIZE ? Byte.SIZE : length < 1 << Short.SIZE ? Short.SIZE : Integer.SIZE;
    Node order = new Sort(Casts.cast(bins, DType.INT64), bits, 0, bins.shape().size());
    Node addends = Movement.flatten(Casts.cast(weights, DType.FLOAT64));
    Node sums = Sums.runningWithin(at(addends, order), at(bins, order));
    return Elementwise.of(
        DType.FLOAT64,
        counts,
        before(sums, Sums.running(counts, 0)),
        (count, sum) -> count.isNonZero().select(sum, sum.like(0)));
  }

  /** Returns each element as an int32, or {@code outside} if it is out of range. */
  private static Node bins(Node t, int length, int outside) {
    if (t.dtype().isFloat()) {
      throw new TensorException(
          "t must be integers, not " + t.dtype() + "; scale it and cast it first");
    }
    return Elementwise.of(
        DType.INT32,
        t,
        stored -> {
          Term value = Conditions.saturated(t.dtype(), stored);
          Term inRange =
              value
                  .like(0)
                  .lessOrEqual(value)
                  .and(value.less(Term.parameter(length).to(Scalar.LONG)));
          return inRange.select(value.to(Scalar.INT), Term.parameter(outside).to(Scalar.INT));
        });
  }
}
