package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.AxisSet;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.RowValue;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;

/** Flips, transposes, reshapes and views: operations that only say where elements come from. */
public final class Movement {
  private Movement() {}

  /** Reverses the given axes, as {@code numpy.flip} does. */
  public static Node flip(Node t, Axes axes) {
    AxisSet flipped = axes.orAll(t.shape());
    return Reindex.selecting(
        t, t.shape(), axis -> flipped.has(axis) ? mirrored(t, axis) : Term.axis(axis));
  }

  /** Reverses one axis in the rows whose draw is below {@code p}. */
  public static Node randomFlip(
      Node t, long written, WeakNumber p, WeakNumber key, WeakNumber seed) {
    int flipped = Axes.resolve(written, t.shape());
    RowValue chance = probability(p);
    Draws.Uniform draw = Draws.uniform("tensor_random_flip", key, seed, written);
    Term heads =
        Term.rowValue(
            Scalar.INDEX, (rows, row) -> draw.of(rows, row) < p.real(chance.of(rows, row)) ? 1 : 0);
    // A start and a step of 1 or -1, rather than a choice for each element.
    Term start = heads.times(Term.parameter(t.shape().length(flipped) - 1L));
    Term step = Term.index(1).minus(heads.plus(heads));
    return Reindex.selecting(
        t,
        t.shape(),
        axis -> axis == flipped ? start.plus(step.times(Term.axis(axis))) : Term.axis(axis));
  }

  /** Returns each row's bits of {@code p}, refusing those outside 0 to 1. */
  public static RowValue probability(WeakNumber p) {
    return p.map(
        bits -> {
          if (!(p.real(bits) >= 0 && p.real(bits) <= 1)) {
            throw new TensorException("p is " + p.text(bits) + "; a probability is from 0 to 1");
          }
          return bits;
        });
  }

  private static Term mirrored(Node t, int axis) {
    return Term.parameter(t.shape().length(axis) - 1L).minus(Term.axis(axis));
  }

  /** Moves elements {@code shift} places along an axis, as {@code numpy.roll} does. */
  public static Node roll(Node t, long shift, long written) {
    int axis = Axes.resolve(written, t.shape());
    int length = t.shape().length(axis);
    long places = Math.floorMod(shift, Math.max(length, 1));
    Term from = Term.axis(axis).minus(Term.parameter(places));
    Term zero = Term.index(0);
    Window window = new Window(t);
    window.set(axis, length, from.plus(from.less(zero).select(Term.parameter(length), zero)));
    return window.selecting();
  }

  /** Repeats each element along an axis, as {@code numpy.repeat} does. */
  public static Node repeat(Node given, long count, long written) {
    Node t = withAnAxis(given);
    int axis = Axes.resolve(written, t.shape());
    return Window.along(
        t, axis, t.shape().length(axis) * count, Term.axis(axis).over(Term.parameter(count)));
  }

  /** Permutes the axes, as {@code numpy.transpose} does; by default, reverses their order. */
  public static Node transpose(Node t, Axes axes) {
    int rank = t.rank();
    int[] order = axes.listOrAll(t.shape());
    if (order.length != rank) {
      throw new TensorException(
          "axes %s must name each axis of shape %s once".formatted(axes, t.shape()));
    }
    int[] lengths = new int[rank];
    int[] placeOf = new int[rank];
    for (int place = 0; place < rank; place++) {
      int axis = axes.isDefault() ? rank - 1 - place : order[place];
      lengths[place] = t.shape().length(axis);
      placeOf[axis] = place;
    }
    return Reindex.selecting(t, Shape.of(lengths), axis -> Term.axis(placeOf[axis]));
  }

  /** Gives the elements another shape, in which one length may be -1. */
  public static Node reshape(Node t, long[] wanted) {
    long[] lengths = wanted.clone();
    int open = openAxis(wanted);
    if (open >= 0) {
      lengths[open] = 1;
      int others = Shape.ofLongs(lengths).size();
      if (others == 0) {
        throw new TensorException(
            "the -1 in shape " + Arrays.toString(wanted) + " could be any length");
      }
      lengths[open] = t.shape().size() / others;
    }
    Shape shape = Shape.ofLongs(lengths);
    if (shape.size() != t.shape().size()) {
      throw new TensorException(
          "the %s elements of shape %s do not fill shape %s"
              .formatted(t.shape().size(), t.shape(), Arrays.toString(wanted)));
    }
    return Reindex.reshaping(t, shape);
  }

  /** Returns where a reshape's -1 is, or -1 if it has none. Refuses a shape that fits no tensor. */
  public static int openAxis(long[] wanted) {
    long[] lengths = wanted.clone();
    int open = -1;
    for (int axis = 0; axis < wanted.length; axis++) {
      if (wanted[axis] == -1) {
        if (open >= 0) {
          throw new TensorException("shape " + Arrays.toString(wanted) + " has more than one -1");
        }
        open = axis;
        lengths[axis] = 1;
      }
    }
    Shape.ofLongs(lengths);
    return open;
  }

  /** Reads the row-major elements through strides, refusing a view that leaves them. */
  public static Node asStrided(Node t, Shape shape, long[] strides, long offset) {
    if (strides.length != shape.rank()) {
      throw new TensorException(
          "strides %s need one entry for each axis of shape %s"
              .formatted(Arrays.toString(strides), shape));
    }
    if (shape.size() == 0) {
      return Reindex.atPosition(t, shape, Term.index(0));
    }
    BigInteger first = BigInteger.valueOf(offset);
    BigInteger last = first;
    for (int axis = 0; axis < strides.length; axis++) {
      BigInteger span =
          BigInteger.valueOf(strides[axis]).multiply(BigInteger.valueOf(shape.length(axis) - 1L));
      first = first.add(span.min(BigInteger.ZERO));
      last = last.add(span.max(BigInteger.ZERO));
    }
    if (first.signum() < 0 || last.compareTo(BigInteger.valueOf(t.shape().size())) >= 0) {
      throw new TensorException(
          "shape %s with strides %s and offset %s is out of bounds: it reads elements %s to %s of %s"
              .formatted(shape, Arrays.toString(strides), offset, first, last, t.shape().size()));
    }
    Term position = Term.parameter(offset);
    for (int axis = 0; axis < strides.length; axis++) {
      position =
          position.plus(
              Term.axis(axis).times(Term.parameter(shape.length(axis) == 1 ? 0 : strides[axis])));
    }
    return Reindex.atPosition(t, shape, position);
  }

  /** Returns the shape that NumPy broadcasts two shapes to. */
  public static Shape broadcast(Shape a, Shape b) {
    int[] lengths = new int[Math.max(a.rank(), b.rank())];
    for (int back = 1; back <= lengths.length; back++) {
      int x = back <= a.rank() ? a.length(a.rank() - back) : 1;
      int y = back <= b.rank() ? b.length(b.rank() - back) : 1;
      if (x != y && x != 1 && y != 1) {
        throw new TensorException("shapes %s and %s do not broadcast".formatted(a, b));
      }
      lengths[lengths.length - back] = x == 1 ? y : x;
    }
    return Shape.of(lengths);
  }

  /** Repeats each tensor to fill the shape that they broadcast to. */
  static List<Node> broadcastAll(List<Node> tensors) {
    Shape shape = tensors.stream().map(Node::shape).reduce(Movement::broadcast).orElseThrow();
    return tensors.stream().map(t -> broadcastTo(t, shape)).toList();
  }

  static Node flatten(Node t) {
    return Reindex.reshaping(t, Shape.of(t.shape().size()));
  }

  /** Makes a lone number a vector, as some of NumPy's functions along an axis do. */
  static Node withAnAxis(Node t) {
    return t.rank() == 0 ? flatten(t) : t;
  }

  /** Repeats {@code t} to fill a shape, as {@code numpy.broadcast_to} does. */
  public static Node broadcastTo(Node t, Shape shape) {
    if (t.shape().equals(shape)) {
      return t;
    }
    int added = shape.rank() - t.rank();
    for (int axis = 0; axis < t.rank(); axis++) {
      int length = t.shape().length(axis);
      if (added < 0 || (length != 1 && length != shape.length(axis + added))) {
        throw new TensorException("shape %s does not broadcast to %s".formatted(t.shape(), shape));
      }
    }
    // Which axes stretch is a parameter, so that rows of any lengths share a program.
    return Reindex.repeating(
        t,
        shape,
        axis -> Term.axis(axis + added).times(Term.parameter(t.shape().length(axis) == 1 ? 0 : 1)));
  }

  /** Repeats a reduction's result, made with {@code keepdims}, along the axes it folded. */
  public static Node spread(Node reduced, AxisSet axes) {
    return Reindex.repeating(
        reduced, axes.shape(), axis -> axes.has(axis) ? Term.index(0) : Term.axis(axis));
  }
}
