package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import java.util.function.IntToDoubleFunction;
import java.util.stream.IntStream;

/** Filters and affine sampling of {@code scipy.ndimage}, as one weighted sum for each element. */
final class Neighbourhoods {
  /** A Gaussian's exponent reaches 8, and multiplies its own three roundings by that. */
  private static final double GAUSSIAN_ERROR = 24 * 0x1p-53;

  private record Tap(Element element, double weight) {}

  private Neighbourhoods() {}

  static NaiveTensor correlate(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    NaiveTensor kernel = arguments.tensor("kernel").cast(DType.FLOAT64);
    int[] axes = arguments.axes("axes", t.rank(), kernel.rank());
    Refusal.unless(axes.length == kernel.rank() && kernel.count() > 0, "the kernel does not suit");
    Undecided.unless(
        kernel.elements().stream()
            .allMatch(w -> w.low() == 0 || (Math.abs(w.low()) > 1e-15 && Math.abs(w.low()) < 1e30)),
        "SciPy drops tiny weights");
    Element outside = Element.nearest(DType.FLOAT64, arguments.real("value", 0));
    return filter(
        t,
        kernel,
        axes,
        arguments.text("mode", "symmetric"),
        outside,
        t.dtype().isFloat() ? t.dtype() : DType.FLOAT32,
        0);
  }

  static NaiveTensor blur(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    Refusal.unless(t.dtype() != DType.BOOL, "bool has no values between");
    int[] axes = arguments.axes("axes", t.rank(), 2);
    double[] given = arguments.reals("sigma");
    Refusal.unless(given.length == 1 || given.length == axes.length, "not one sigma for each axis");
    Refusal.unless(Arrays.stream(given).allMatch(sigma -> sigma >= 0), "a sigma is negative");
    List<double[]> weights =
        IntStream.range(0, axes.length).mapToObj(k -> gaussian(given[k % given.length])).toList();
    NaiveTensor kernel =
        new NaiveTensor(
            DType.FLOAT64,
            weights.stream().mapToInt(each -> each.length).toArray(),
            index ->
                Element.nearest(
                    DType.FLOAT64,
                    IntStream.range(0, index.length)
                        .mapToDouble(k -> weights.get(k)[index[k]])
                        .reduce(1, (a, b) -> a * b)));
    return filter(
        t,
        kernel,
        axes,
        arguments.text("mode", "symmetric"),
        Element.ofBits(t.dtype(), 0),
        t.dtype(),
        GAUSSIAN_ERROR);
  }

  private static double[] gaussian(double sigma) {
    int radius = (int) (4 * sigma + 0.5);
    double[] bell =
        IntStream.rangeClosed(-radius, radius)
            .mapToDouble(x -> x == 0 ? 1 : Math.exp(-0.5 * x * x / sigma / sigma))
            .toArray();
    double total = Arrays.stream(bell).sum();
    return Arrays.stream(bell).map(weight -> weight / total).toArray();
  }

  private static NaiveTensor filter(
      NaiveTensor t,
      NaiveTensor kernel,
      int[] axes,
      String mode,
      Element outside,
      DType dtype,
      double weightError) {
    Refusal.unless(
        Set.of("constant", "edge", "reflect", "symmetric", "wrap", "valid").contains(mode),
        "unknown mode");
    Undecided.unless(
        (long) t.count() * kernel.count() <= 1 << 17, "it is too slow for a naive reference");
    boolean valid = mode.equals("valid");
    int[] shape = t.shape();
    for (int k = 0; valid && k < axes.length; k++) {
      shape[axes[k]] -= kernel.size(k) - 1;
      Refusal.unless(shape[axes[k]] > 0, "the kernel fits nowhere");
    }
    List<int[]> places = NaiveTensor.indices(kernel.shape());
    return new NaiveTensor(
        dtype,
        shape,
        index -> {
          List<Tap> taps = new ArrayList<>();
          for (int[] place : places) {
            int[] source = index.clone();
            for (int k = 0; k < axes.length; k++) {
              int position = index[axes[k]] + place[k] - (valid ? 0 : kernel.size(k) / 2);
              source[axes[k]] = Movements.padSource(mode, position, t.size(axes[k]));
            }
            taps.add(new Tap(at(t, source, outside), kernel.get(place).low()));
          }
          double drift =
              taps.stream()
                  .mapToDouble(
                      tap ->
                          weightError * Math.abs(tap.weight()) * tap.element().greatestMagnitude())
                  .filter(Double::isFinite)
                  .sum();
          return sum(t.dtype(), taps, dtype, drift);
        });
  }

  static NaiveTensor affine(Arguments arguments) {
    NaiveTensor matrix = arguments.tensor("matrix").cast(DType.FLOAT64);
    Refusal.unless(Arrays.equals(matrix.shape(), new int[] {2, 3}), "the matrix is not 2x3");
    return sample(arguments, i -> matrix.elements().get(i).low());
  }

  static NaiveTensor rotate(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    Refusal.unless(t.rank() >= 2, "it has no plane");
    double degrees = arguments.real("degrees", 0);
    double[] turn = {Math.cos(Math.toRadians(degrees)), Math.sin(Math.toRadians(degrees))};
    double c = degrees % 90 == 0 ? Math.round(turn[0]) : turn[0];
    double s = degrees % 90 == 0 ? Math.round(turn[1]) : turn[1];
    double y = (t.size(0) - 1) / 2.0;
    double x = (t.size(1) - 1) / 2.0;
    double[] matrix = {c, s, y - c * y - s * x, -s, c, x + s * y - c * x};
    return sample(arguments, i -> matrix[i]);
  }

  private static NaiveTensor sample(Arguments arguments, IntToDoubleFunction matrix) {
    NaiveTensor t = arguments.tensor("t");
    boolean nearest = arguments.text("method", "bilinear").equals("nearest");
    Refusal.unless(t.rank() >= 2 && (nearest || t.dtype() != DType.BOOL), "it cannot be sampled");
    Element outside = Movements.fill(t, arguments);
    int[] shape = t.shape();
    if (arguments.has("size")) {
      System.arraycopy(arguments.sizes("size"), 0, shape, 0, 2);
    }
    boolean exact = IntStream.range(0, 6).mapToDouble(matrix).allMatch(Neighbourhoods::isShort);
    return new NaiveTensor(
        t.dtype(),
        shape,
        index -> {
          double[] position = new double[2];
          Arrays.setAll(
              position,
              k ->
                  matrix.applyAsDouble(3 * k) * index[0]
                      + matrix.applyAsDouble(3 * k + 1) * index[1]
                      + matrix.applyAsDouble(3 * k + 2)
                      + (nearest ? 0.5 : 0));
          List<Tap> taps = new ArrayList<>();
          for (int corner = 0; corner < (nearest ? 1 : 4); corner++) {
            int[] source = index.clone();
            double weight = 1;
            for (int k = 0; k < 2; k++) {
              source[k] = (int) Math.floor(position[k]) + (corner >> k & 1);
              weight *= 1 - Math.abs(position[k] - source[k]);
            }
            taps.add(new Tap(at(t, source, outside), weight));
          }
          double largest =
              taps.stream()
                  .mapToDouble(tap -> tap.element().greatestMagnitude())
                  .max()
                  .orElseThrow();
          boolean close =
              !exact && Arrays.stream(position).anyMatch(p -> Math.abs(p - Math.rint(p)) < 1e-9);
          Undecided.unless(
              !close
                  || (!nearest && t.elements().stream().allMatch(x -> x.greatestMagnitude() < 1e3)),
              "a position's rounding decides the neighbours");
          // A position's own rounding moves the weights.
          double drift = exact || !Double.isFinite(largest) ? 0 : 1e-14 * (close ? 1e3 : largest);
          return nearest ? taps.get(0).element() : sum(t.dtype(), taps, t.dtype(), drift);
        });
  }

  /** Tells whether a number has so few bits that small sums of its multiples are exact. */
  private static boolean isShort(double number) {
    return Math.abs(number) < 64 && number * 64 % 1 == 0;
  }

  private static Element at(NaiveTensor t, int[] index, Element outside) {
    return IntStream.range(0, t.rank()).allMatch(k -> 0 <= index[k] && index[k] < t.size(k))
        ? t.get(index)
        : outside;
  }

  private static Element sum(DType input, List<Tap> taps, DType dtype, double drift) {
    DType real = input.bytes() < 4 || input == DType.FLOAT32 ? DType.FLOAT32 : DType.FLOAT64;
    double low = 0;
    double high = 0;
    double magnitude = 0;
    for (Tap tap : taps) {
      Element x = tap.element();
      if (tap.weight() != 0) {
        low += tap.weight() * (tap.weight() > 0 ? x.low() : x.high());
        high += tap.weight() * (tap.weight() > 0 ? x.high() : x.low());
        magnitude += Double.isFinite(x.low()) ? Math.abs(tap.weight()) * x.greatestMagnitude() : 0;
      }
    }
    Undecided.unless(magnitude < Formats.largestFloat(real) / 2, "a partial sum may overflow");
    double error =
        4
                * Math.sqrt(taps.size() + 1.0)
                * (Formats.unitRoundoff(real) * magnitude + Formats.tiniest(real))
            + drift;
    if (dtype.isFloat()) {
      return Element.around(dtype, low, high, 0, error);
    }
    double slack =
        magnitude < 1024 && taps.stream().allMatch(tap -> isShort(tap.weight())) ? drift : error;
    Undecided.unless(Math.rint(low - slack) == Math.rint(high + slack), "rounding decides a level");
    return Element.nearest(DType.FLOAT64, Math.rint(low)).cast(dtype);
  }
}
