package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.BiFunction;
import java.util.stream.IntStream;

/** Weighted sums of neighbours, as in {@code scipy.ndimage}. */
public final class Filters {
  /** What lies past the ends of an axis: what a pad puts there, or nothing. */
  public enum Border {
    CONSTANT,
    EDGE,
    REFLECT,
    SYMMETRIC,
    WRAP,
    VALID
  }

  /** A blur's kernel has eight weights for each unit of sigma. */
  public static final double MAX_SIGMA = 100_000;

  private static final long MAX_PRODUCTS = 1L << 36;

  private Filters() {}

  public static Node correlate(Node t, Node kernel, Border border, WeakNumber value, Axes axes) {
    Shape lengths = kernel.shape();
    int[] filtered = axes.orLeading(t.shape(), kernel.rank(), "the kernel's shape " + lengths);
    if (kernel.isEmpty()) {
      throw new TensorException("the kernel of shape %s is empty".formatted(lengths));
    }
    DType real = real(t.dtype(), lengths.size());
    Node padded = Casts.cast(t, real);
    for (int i = 0; i < filtered.length; i++) {
      int taps = lengths.length(i);
      if (border == Border.VALID && taps > t.shape().length(filtered[i])) {
        throw new TensorException(
            "the kernel of shape %s is longer than axis %s of shape %s, so no position is valid"
                .formatted(lengths, filtered[i], t.shape()));
      }
      padded = extended(padded, filtered[i], taps, border, value);
    }
    Node sums = slide(padded, Casts.cast(kernel, real), filtered, WeightedSums::ofFloats);
    return Casts.cast(sums, t.dtype().isFloat() ? t.dtype() : DType.FLOAT32);
  }

  /** Takes a pass for each axis. {@code sigmas} has one entry for them all, or one for each. */
  public static Node gaussianBlur(Node t, double[] sigmas, Axes axes, Pads.Mode mode) {
    if (t.dtype() == DType.BOOL) {
      throw new TensorException("bool cannot be blurred; tensor_cast it first");
    }
    int[] blurred =
        sigmas.length == 1
            ? axes.listOrAll(t.shape())
            : axes.orLeading(t.shape(), sigmas.length, "sigma " + Arrays.toString(sigmas));
    Node result = t;
    for (int i = 0; i < blurred.length; i++) {
      double sigma = sigmas[i % sigmas.length];
      int radius = (int) (4 * sigma + 0.5);
      if (radius > 0) {
        int taps = 2 * radius + 1;
        DType real = real(result.dtype(), taps);
        result =
            slide(
                extended(
                    Casts.cast(result, real),
                    blurred[i],
                    taps,
                    Border.valueOf(mode.name()),
                    Pads.ZERO),
                Casts.cast(gaussian(sigma, radius), real),
                new int[] {blurred[i]},
                (x, weight) -> Fold.of(x.like(0), x.times(weight), Term::plus, sum -> sum));
      }
    }
    return WeightedSums.rounded(result, t.dtype());
  }

  private static Node gaussian(double sigma, int radius) {
    double rate = -0.5 / (sigma * sigma);
    double total =
        IntStream.rangeClosed(-radius, radius).mapToDouble(x -> Math.exp(rate * x * x)).sum();
    Term x = Term.axis(0).minus(Term.parameter(radius)).to(Scalar.DOUBLE);
    Term weight =
        Term.math("exp", Casts.parameter(rate).times(x.times(x))).over(Casts.parameter(total));
    return new Elementwise(DType.FLOAT64, Shape.of(2 * radius + 1), List.of(), none -> weight);
  }

  private static DType real(DType dtype, int taps) {
    return WeightedSums.isWide(dtype) || taps > WeightedSums.MAX_NARROW_TAPS
        ? DType.FLOAT64
        : DType.FLOAT32;
  }

  /** Pads an axis so that a kernel's centre reaches each element. */
  private static Node extended(Node t, int axis, int taps, Border border, WeakNumber value) {
    if (border == Border.VALID) {
      return t;
    }
    // An empty tensor has no edge to repeat, and its result has no element to tell.
    Pads.Mode mode = t.isEmpty() ? Pads.Mode.CONSTANT : Pads.Mode.valueOf(border.name());
    return Pads.along(t, axis, taps / 2, (taps - 1) / 2, mode, value);
  }

  /** Folds {@code kernel} with {@code t} at each position where it fits whole. */
  private static Node slide(Node t, Node kernel, int[] axes, BiFunction<Term, Term, Fold> fold) {
    long[] lengths = t.shape().toLongs();
    for (int i = 0; i < axes.length; i++) {
      lengths[axes[i]] -= kernel.shape().length(i) - 1;
    }
    Shape result = Shape.ofLongs(lengths);
    int taps = kernel.shape().size();
    if (result.size() == 0) {
      return Arithmetic.filled(t.dtype(), result, 0);
    }
    if ((long) taps * result.size() > MAX_PRODUCTS) {
      throw new TensorException(
          "a kernel of shape %s for a result of shape %s takes %s products, past the limit of %s; filter it in tiles, or one axis at a time"
              .formatted(kernel.shape(), result, (long) taps * result.size(), MAX_PRODUCTS));
    }
    // A tensor of the most axes has no room for that of the taps.
    boolean flat = result.rank() == Shape.MAX_RANK;
    List<Term> output =
        flat
            ? LeadingAxes.coordinates(Term.axis(1), result)
            : IntStream.rangeClosed(1, result.rank()).mapToObj(Term::axis).toList();
    Term corner = LeadingAxes.position(t.shape(), output::get);
    Node elements = Movement.flatten(Elementwise.stored(t));
    Node weights = Movement.flatten(Elementwise.stored(kernel));
    Node offsets = offsets(t.shape(), kernel.shape(), axes);
    // The products count as a tensor, so a large job takes its taps in parts.
    int share = Shape.MAX_ELEMENTS / result.size();
    List<Node> sums = new ArrayList<>();
    for (long first = 0; first < taps; first += share) {
      Shape products =
          Shape.ofLongs(Math.min(share, taps - first))
              .followedBy(flat ? new long[] {result.size()} : lengths);
      Term tap = first == 0 ? Term.axis(0) : Term.axis(0).plus(Term.parameter(first));
      sums.add(
          WeightedSums.of(
              t.dtype(),
              Reindex.gathering(
                  elements,
                  Reindex.repeating(offsets, products, any -> tap),
                  (any, offset) -> corner.plus(offset)),
              Reindex.repeating(weights, products, any -> tap),
              fold));
    }
    Node total =
        sums.stream().reduce((a, b) -> Elementwise.of(t.dtype(), a, b, Term::plus)).orElseThrow();
    return flat ? Reindex.reshaping(total, result) : total;
  }

  /** Returns how far each tap lies from the first. Past one axis that takes divisions. */
  private static Node offsets(Shape shape, Shape kernel, int[] axes) {
    List<Term> tap = LeadingAxes.coordinates(Term.axis(0), kernel);
    List<Integer> filtered = Arrays.stream(axes).boxed().toList();
    Term offset =
        LeadingAxes.position(
            shape,
            axis -> filtered.contains(axis) ? tap.get(filtered.indexOf(axis)) : Term.index(0));
    Node offsets =
        new Elementwise(
            DType.INT32, Shape.of(kernel.size()), List.of(), none -> offset.to(Scalar.INT));
    return axes.length > 1 ? Elementwise.stored(offsets) : offsets;
  }
}
