package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.AxisSet;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;

/**
 * Interpolates along some axes, in a pass for each. A pass folds a leading axis of taps, so that a
 * GPU gives each output a work-item. Sizes are parameters, so a ragged batch shares each launch.
 */
final class Resampler {

  private Resampler() {}

  static Node resample(
      Node t, List<ResizedAxis> stretches, Interpolation method, boolean antialias) {
    if (method == Interpolation.NEAREST) {
      return nearest(t, stretches);
    }
    DType dtype = t.dtype();
    if (dtype == DType.BOOL) {
      throw new TensorException(
          "%s cannot interpolate bool; use method 'nearest', or tensor_cast first"
              .formatted(method.name().toLowerCase(Locale.ROOT)));
    }
    // The last axis goes first, as in PyTorch and Pillow. It matters because uint8 rounds each
    // pass.
    List<ResizedAxis> passes = new ArrayList<>(stretches);
    passes.sort(Comparator.comparingInt(ResizedAxis::axis).reversed());
    boolean wide = WeightedSums.isWide(dtype);
    Node result = t;
    for (ResizedAxis stretch : passes) {
      result = pass(result, stretch, method, antialias, wide);
      if (dtype == DType.UINT8) {
        result = WeightedSums.rounded(result, dtype);
      }
    }
    return WeightedSums.rounded(result, dtype);
  }

  private static Node nearest(Node t, List<ResizedAxis> stretches) {
    Window window = new Window(t);
    for (ResizedAxis stretch : stretches) {
      Term element =
          ResizedAxis.nearest(
              stretch.scale(stretch.fitsFloat(t.shape()) ? Scalar.FLOAT : Scalar.DOUBLE, 0),
              Term.rowValue(Scalar.INDEX, stretch.length()),
              Term.axis(stretch.axis()));
      Term start = Term.rowValue(Scalar.INDEX, stretch.start());
      window.set(stretch.axis(), stretch.outputs(), start.plus(element));
    }
    return window.repeating();
  }

  private static Node pass(
      Node t, ResizedAxis stretch, Interpolation method, boolean antialias, boolean wide) {
    Shape shape = t.shape();
    int axis = stretch.axis();
    Shape result = shape.with(axis, stretch.outputs());
    int count = Taps.count(shape, stretch, method, antialias);
    if ((long) count * result.size() > Shape.MAX_ELEMENTS) {
      throw new TensorException(
          "resizing axis %s of shape %s to %s takes %s products, past the limit of %s; resize it in parts"
              .formatted(
                  axis,
                  shape,
                  stretch.outputs(),
                  (long) count * result.size(),
                  Shape.MAX_ELEMENTS));
    }
    if (result.size() == 0) {
      return Reindex.reshaping(t, result);
    }
    if (shape.rank() == Shape.MAX_RANK) {
      // Makes room for the axis of taps.
      int inner = new AxisSet(shape, -2 << axis).size();
      int length = shape.length(axis);
      Node merged = Reindex.reshaping(t, Shape.of(shape.size() / length / inner, length, inner));
      ResizedAxis middle = new ResizedAxis(1, stretch.start(), stretch.length(), stretch.outputs());
      return Reindex.reshaping(pass(merged, middle, method, antialias, wide), result);
    }

    boolean narrow = !wide && count <= WeightedSums.MAX_NARROW_TAPS;
    boolean fixedPoint = narrow && t.dtype() == DType.UINT8;
    DType real = narrow && !fixedPoint && stretch.fitsFloat(shape) ? DType.FLOAT32 : DType.FLOAT64;
    Taps taps = new Taps(shape, stretch, method, antialias, real);
    Shape products = Shape.of(count).followedBy(result.toLongs());
    Term tap = Term.axis(0);
    Term output = Term.axis(axis + 1);
    Node elements =
        Reindex.repeating(
            t, products, each -> each == axis ? taps.first(output).plus(tap) : Term.axis(each + 1));
    Node weights =
        Reindex.repeating(
            fixedPoint ? taps.fixedPointWeights() : taps.weights(),
            products,
            each -> each == 0 ? output : tap);
    return fixedPoint
        ? WeightedSums.of(DType.UINT8, elements, weights, (x, weight) -> ofBytes(x, weight, method))
        : WeightedSums.of(real, Casts.cast(elements, real), weights, WeightedSums::ofFloats);
  }

  private static Fold ofBytes(Term element, Term weight, Interpolation method) {
    Term zero = weight.like(0);
    Term half = weight.like(1L << (Taps.FRACTION_BITS - 1));
    Term places = weight.like(Taps.FRACTION_BITS);
    return Fold.of(
        zero,
        element.times(weight),
        Term::plus,
        sum -> {
          Term level = sum.plus(half).shiftRight(places);
          // Rounding adds at most 2^-11 to the sum of the weights, which is an eighth of a level.
          return method.overshoots() ? level.max(zero).min(weight.like(255)) : level;
        });
  }
}
