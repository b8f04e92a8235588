package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** PyTorch's {@code interpolate}, one axis after the other. */
final class Resampling {
  /** How far a result may be from PyTorch's, for elements no larger than 1. */
  private static final double TOLERANCE = 1e-4;

  /** How far weights of 22 bits can move a sum of a few dozen levels. */
  private static final double FIXED_POINT_ERROR = 1e-3;

  private Resampling() {}

  static NaiveTensor resize(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    int[] axes = arguments.axes("axes", t.rank(), 2);
    int[] sizes = arguments.sizes("size");
    Refusal.unless(sizes.length == axes.length, "not one size for each axis");
    Undecided.unless(t.count() > 0, "PyTorch refuses only some empty tensors");
    String method = arguments.text("method", "bilinear");
    if (method.equals("nearest")) {
      return alongAxes(t, axes, sizes, Resampling::nearest);
    }
    Filter filter =
        new Filter(
            method.equals("bicubic"), !arguments.has("antialias") || arguments.flag("antialias"));
    if (t.dtype() == DType.UINT8) {
      return inLevels(t, axes, sizes, filter);
    }
    Undecided.unless(t.dtype().isFloat(), "an integer may be one level off");
    double largest =
        t.elements().stream().mapToDouble(Element::greatestMagnitude).max().orElseThrow();
    Undecided.unless(largest < Formats.largestFloat(t.dtype()) / 4, "a weight of 0 may matter");
    return alongAxes(t.cast(DType.FLOAT64), axes, sizes, filter::sample)
        .map(t.dtype(), x -> Element.around(t.dtype(), x.low(), x.high(), 0, TOLERANCE * largest));
  }

  /** Pillow and PyTorch take the last axis first, and round to a level after each. */
  private static NaiveTensor inLevels(NaiveTensor t, int[] axes, int[] sizes, Filter filter) {
    int[] order =
        axes[0] > axes[axes.length - 1] || axes.length == 1
            ? IntStream.range(0, axes.length).toArray()
            : new int[] {1, 0};
    Undecided.unless(axes.length <= 2, "PyTorch resizes uint8 along two axes");
    return alongAxes(
        t,
        Arrays.stream(order).map(k -> axes[k]).toArray(),
        Arrays.stream(order).map(k -> sizes[k]).toArray(),
        (xs, i, size) -> {
          double value = filter.sample(xs, i, size).low();
          Undecided.unless(
              Math.abs(value - Math.floor(value) - 0.5) > FIXED_POINT_ERROR,
              "the weights' rounding decides a level");
          return Element.ofBits(DType.UINT8, Math.max(0, Math.min(255, Math.round(value))));
        });
  }

  private interface Sampler {
    /** Element {@code i} of the lane when it is resized to {@code size}. */
    Element sample(List<Element> xs, int i, int size);
  }

  private static NaiveTensor alongAxes(NaiveTensor t, int[] axes, int[] sizes, Sampler sampler) {
    NaiveTensor result = t;
    for (int k = 0; k < axes.length; k++) {
      int size = sizes[k];
      result =
          Lanes.map(
              result,
              axes[k],
              t.dtype(),
              size,
              xs -> IntStream.range(0, size).mapToObj(i -> sampler.sample(xs, i, size)).toList());
    }
    return result;
  }

  private static Element nearest(List<Element> xs, int i, int size) {
    int twice = (2 * i + 1) * xs.size();
    Undecided.unless(
        twice % (2 * size) != 0 || 1024L * xs.size() % size == 0,
        "the scale's rounding decides a tie");
    return xs.get(twice / (2 * size));
  }

  private record Filter(boolean cubic, boolean antialias) {
    /** With antialiasing, taps past an edge are dropped; without, they read the edge. */
    Element sample(List<Element> xs, int i, int size) {
      double scale = (double) xs.size() / size;
      double stretch = antialias ? Math.max(scale, 1) : 1;
      int margin = antialias ? 0 : 2;
      double total = 0;
      double low = 0;
      double high = 0;
      for (int tap = -margin; tap < xs.size() + margin; tap++) {
        double weight = weight(Math.abs(tap + 0.5 - (i + 0.5) * scale) / stretch);
        Element x = xs.get(Math.max(0, Math.min(xs.size() - 1, tap)));
        total += weight;
        low += weight * (weight > 0 ? x.low() : x.high());
        high += weight * (weight > 0 ? x.high() : x.low());
      }
      return Element.between(DType.FLOAT64, low / total, high / total);
    }

    /** The triangle, or Keys' cubic with Pillow's constant if antialiased and OpenCV's if not. */
    private double weight(double x) {
      if (!cubic) {
        return Math.max(0, 1 - x);
      }
      double a = antialias ? -0.5 : -0.75;
      if (x < 1) {
        return (a + 2) * x * x * x - (a + 3) * x * x + 1;
      }
      return x < 2 ? a * (x * x * x - 5 * x * x + 8 * x - 4) : 0;
    }
  }
}
