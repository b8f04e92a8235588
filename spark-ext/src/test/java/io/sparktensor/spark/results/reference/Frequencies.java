package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntFunction;
import java.util.function.IntToDoubleFunction;

/** Spectra by the definition of the discrete Fourier transform. */
final class Frequencies {
  /** An FFT's error, in roundings of the sum of its input's magnitudes. */
  private static final int ROUNDINGS = 16;

  private Frequencies() {}

  static NaiveTensor rfft(Arguments arguments) {
    NaiveTensor t = inFloats(arguments, 1);
    int n = length(arguments.integer("n", t.size(-1)));
    return new NaiveTensor(
        t.dtype(),
        shape(t, 1, n / 2 + 1, 2),
        index -> {
          int k = index[t.rank() - 1];
          List<Element> xs = t.lane(Arrays.copyOf(index, t.rank()), t.rank() - 1);
          return sum(
              t.dtype(), Math.min(n, xs.size()), xs::get, j -> root(j, k, n, index[t.rank()]), 1);
        });
  }

  static NaiveTensor irfft(Arguments arguments) {
    NaiveTensor t = inFloats(arguments, 2);
    Refusal.unless(t.size(-1) == 2, "it has no real and imaginary parts");
    int n = length(arguments.integer("n", 2L * (t.size(-2) - 1)));
    return new NaiveTensor(
        t.dtype(),
        shape(t, 2, n),
        index -> {
          int axis = t.rank() - 2;
          IntFunction<Element> part =
              i -> {
                int[] source = Arrays.copyOf(index, t.rank());
                source[axis] = i / 2;
                source[axis + 1] = i % 2;
                boolean ignored = i == 1 || (i == n + 1 && n % 2 == 0);
                return ignored ? Element.ofBits(t.dtype(), 0) : t.get(source);
              };
          return sum(
              t.dtype(),
              2 * Math.min(n / 2 + 1, t.size(-2)),
              part,
              i ->
                  (i / 2 == 0 || i / 2 * 2 == n ? 1.0 : 2.0)
                      / n
                      * root(index[axis], i / 2, n, i % 2),
              2.0 / n);
        });
  }

  static NaiveTensor spectrogram(Arguments arguments) {
    NaiveTensor t = inFloats(arguments, 1);
    int n = length(arguments.integer("n_fft", 0));
    int hop = length(arguments.integer("hop", Math.max(n / 4, 1)));
    double power = arguments.real("power", 2);
    int samples = t.size(-1);
    Refusal.unless(samples > n / 2 && power > 0, "it cannot be reflected");
    return new NaiveTensor(
        t.dtype(),
        shape(t, 1, n / 2 + 1, (samples + n / 2 * 2 - n) / hop + 1),
        index -> {
          int start = index[t.rank()] * hop - n / 2;
          List<Element> xs = t.lane(Arrays.copyOf(index, t.rank()), t.rank() - 1);
          IntFunction<Element> part =
              which ->
                  sum(
                      t.dtype(),
                      n,
                      j -> xs.get(Movements.padSource("reflect", start + j, samples)),
                      j -> hann(j, n) * root(j, index[t.rank() - 1], n, which),
                      1);
          Element real = part.apply(0);
          Element imaginary = part.apply(1);
          return Element.around(
              t.dtype(),
              Math.pow(Math.hypot(real.leastMagnitude(), imaginary.leastMagnitude()), power),
              Math.pow(Math.hypot(real.greatestMagnitude(), imaginary.greatestMagnitude()), power),
              8 * Formats.unitRoundoff(t.dtype()),
              2 * Formats.tiniest(t.dtype()));
        });
  }

  private static double hann(int j, int n) {
    return n == 1 ? 1 : 0.5 - 0.5 * Math.cos(2 * Math.PI * j / n);
  }

  /** The real (0) or imaginary (1) part of exp(-2 pi i j k / n). */
  private static double root(int j, int k, int n, int part) {
    double angle = -2 * Math.PI * Math.IEEEremainder((double) j * k, n) / n;
    return part == 0 ? Math.cos(angle) : Math.sin(angle);
  }

  private static Element sum(
      DType dtype,
      int count,
      IntFunction<Element> x,
      IntToDoubleFunction weight,
      double largestWeight) {
    double total = 0;
    double error = 0;
    for (int i = 0; i < count; i++) {
      Element each = x.apply(i);
      Undecided.unless(
          each.greatestMagnitude() < Formats.largestFloat(dtype) / 1e6,
          "libraries spread NaN differently");
      total += weight.applyAsDouble(i) * each.low();
      error +=
          largestWeight
              * (each.width() + ROUNDINGS * Formats.unitRoundoff(dtype) * each.greatestMagnitude());
    }
    return Element.around(
        dtype, total, total, 0, error + ROUNDINGS * (count + 1) * Formats.tiniest(dtype));
  }

  private static NaiveTensor inFloats(Arguments arguments, int leastRank) {
    NaiveTensor t = arguments.tensor("t");
    Refusal.unless(t.rank() >= leastRank, "it has too few axes");
    return t.dtype() == DType.FLOAT64 ? t : t.cast(DType.FLOAT32);
  }

  private static int length(long n) {
    Refusal.unless(n > 0, "a length is not positive");
    Undecided.unless(n <= 1024, "it is too slow for a naive reference");
    return (int) n;
  }

  private static int[] shape(NaiveTensor t, int dropped, int... last) {
    int[] shape = Arrays.copyOf(t.shape(), t.rank() - dropped + last.length);
    System.arraycopy(last, 0, shape, t.rank() - dropped, last.length);
    return shape;
  }
}
