package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.AxisSet;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Which elements of an axis each output of a resize reads, and their weights. Every output reads
 * {@link #count} neighbours, all within the axis; those outside its window have the weight 0. The
 * arithmetic follows PyTorch's, roundings included.
 */
final class Taps {
  /** The binary places of a fixed-point weight. A sum of weighted bytes then fits 32 bits. */
  static final int FRACTION_BITS = 22;

  /** No weight reaches 2, so a signed 16-bit one has at least this many binary places. */
  private static final int LEAST_FRACTION_BITS = 14;

  private final Interpolation method;
  private final boolean antialias;
  private final DType dtype;
  private final Scalar real;
  private final int outputs;
  private final int count;
  private final Term lastFirst;
  private final Term start;
  private final Term length;
  private final Term scale;

  /** How much antialiasing widens the filter. */
  private final Term widening;

  /** {@code dtype} is the float that positions and weights are computed in. */
  Taps(Shape shape, ResizedAxis stretch, Interpolation method, boolean antialias, DType dtype) {
    this.method = method;
    this.antialias = antialias;
    this.dtype = dtype;
    this.real = Scalar.holding(dtype);
    this.outputs = stretch.outputs();
    this.count = count(shape, stretch, method, antialias);
    this.lastFirst = Term.parameter(shape.length(stretch.axis()) - (long) count);
    this.start = Term.rowValue(Scalar.INDEX, stretch.start());
    this.length = Term.rowValue(Scalar.INDEX, stretch.length());
    this.scale = stretch.scale(real, 0);
    this.widening = stretch.scale(real, 1);
  }

  /** Returns the most elements that a window can hold, whichever part of the axis is read. */
  static int count(Shape shape, ResizedAxis stretch, Interpolation method, boolean antialias) {
    long length = shape.length(stretch.axis());
    long outputs = stretch.outputs();
    long width = 2L * method.radius();
    long widest = antialias && length > outputs ? (width * length - 1) / outputs + 1 : width;
    return (int) Math.min(widest, length);
  }

  /** Returns the axis's coordinate of an output's first tap. */
  Term first(Term output) {
    return start.plus(windowStart(output)).max(Term.index(0)).min(lastFirst);
  }

  /** Returns the weights, of shape [outputs, count]. */
  Node weights() {
    return Elementwise.stored(normalized(Shape.of(outputs, count), totals()));
  }

  /**
   * Returns the weights as int32 with {@link #FRACTION_BITS} places. As in PyTorch, they are
   * rounded to as many places as let the axis's largest weight fit an int16.
   */
  Node fixedPointWeights() {
    Shape shape = Shape.of(outputs, count);
    Node totals = totals();
    Node unit = Reindex.repeating(unit(totals), shape, axis -> Term.index(0));
    return Elementwise.stored(
        Elementwise.of(
            DType.INT32,
            normalized(shape, totals),
            unit,
            (weight, step) -> {
              Term steps = weight.times(weight.like(1L << FRACTION_BITS).over(step.to(real)));
              Term half = Term.real(real, 0.5);
              Term away = steps.less(steps.like(0)).select(half.negate(), half);
              return steps.plus(away).to(Scalar.INT).times(step);
            }));
  }

  /** Returns the power of two that fixed-point weights are multiples of. */
  private Node unit(@Nullable Node totals) {
    Shape shape = Shape.of(outputs);
    Term output = Term.axis(0);
    Node nearest = computed(shape, weight(output, ResizedAxis.nearest(scale, length, output)));
    Node peaks = totals == null ? nearest : Elementwise.of(dtype, nearest, totals, Term::over);
    return new Reduce(
        DType.INT32,
        List.of(peaks),
        new AxisSet(shape, 1),
        false,
        x -> Fold.of(x.get(0).like(0), x.get(0), Term::max, this::unitFor));
  }

  private Term unitFor(Term peak) {
    Term unit = Term.integer(Scalar.INT, 1);
    for (int places = FRACTION_BITS - 1; places >= LEAST_FRACTION_BITS; places--) {
      Term tooLargeForMore = Term.real(real, Math.scalb(Short.MAX_VALUE + 0.5, -(places + 1)));
      unit = peak.less(tooLargeForMore).select(unit, unit.like(1L << (FRACTION_BITS - places)));
    }
    return unit;
  }

  /** Returns each output's sum of weights, or null where the filter makes that 1. */
  private @Nullable Node totals() {
    if (!antialias) {
      return null;
    }
    return sumOfFirstAxis(computed(Shape.of(count, outputs), tap(Term.axis(1), Term.axis(0))));
  }

  private Node normalized(Shape shape, @Nullable Node totals) {
    Node weights = computed(shape, tap(Term.axis(0), Term.axis(1)));
    return totals == null
        ? weights
        : Elementwise.of(
            dtype, weights, Reindex.repeating(totals, shape, axis -> Term.axis(0)), Term::over);
  }

  private Term tap(Term output, Term tap) {
    return weight(output, first(output).minus(start).plus(tap));
  }

  /** Returns the weight, before normalising, of the part's element {@code at}. */
  private Term weight(Term output, Term at) {
    return antialias ? widenedWeight(output, at) : plainWeight(output, at);
  }

  /** The window is cut off at the part's ends. */
  private Term widenedWeight(Term output, Term at) {
    Term centre = ResizedAxis.centre(scale, output);
    Term half = Term.real(real, 0.5);
    Term from = windowStart(output).max(Term.index(0));
    Term below = centre.plus(support()).plus(half).to(Scalar.INDEX).min(length);
    Term distance = at.to(real).minus(centre).plus(half).times(half.like(1).over(widening));
    return from.lessOrEqual(at)
        .and(at.less(below))
        .select(method.filter(distance, true), half.like(0));
  }

  /** The part's ends repeat, so they also get the weights of what lies beyond them. */
  private Term plainWeight(Term output, Term at) {
    Term position = position(output);
    Term fraction = position.minus(Term.math("floor", position));
    Term from = windowStart(output);
    Term zero = fraction.like(0);
    Term weight = zero;
    for (int i = 0; i < 2 * method.radius(); i++) {
      Term element = from.plus(Term.index(i)).max(Term.index(0)).min(length.minus(Term.index(1)));
      Term share = method.filter(fraction.like(i + 1L - method.radius()).minus(fraction), false);
      weight = weight.plus(element.equalTo(at).select(share, zero));
    }
    return weight;
  }

  /** Returns where an output's window starts in the part, which may be before its start. */
  private Term windowStart(Term output) {
    if (antialias) {
      Term edge = ResizedAxis.centre(scale, output).minus(support());
      return edge.plus(Term.real(real, 0.5)).to(Scalar.INDEX);
    }
    Term before = Term.math("floor", position(output)).to(Scalar.INDEX);
    return before.minus(Term.index(method.radius() - 1L));
  }

  private Term support() {
    return widening.times(widening.like(method.radius()));
  }

  /** Returns an output's middle where element i lies at i, rounded once as by PyTorch's FMA. */
  private Term position(Term output) {
    Term centre = ResizedAxis.centre(scale.to(Scalar.DOUBLE), output);
    return centre.minus(Term.real(Scalar.DOUBLE, 0.5)).to(real);
  }

  private Node computed(Shape shape, Term element) {
    return new Elementwise(dtype, shape, List.of(), none -> element);
  }

  private static Node sumOfFirstAxis(Node t) {
    return new Reduce(
        t.dtype(),
        List.of(t),
        new AxisSet(t.shape(), 1),
        false,
        x -> Fold.of(x.get(0).like(0), x.get(0), Term::plus, sum -> sum));
  }
}
