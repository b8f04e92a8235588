package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.ir.Complex;
import io.sparktensor.kernels.ir.Fourier;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import java.util.stream.IntStream;

/**
 * One pass of Stockham's FFT over a lane. Each butterfly takes frequency k from {@code radix}
 * transforms of length {@code done}, and gives {@code radix} frequencies of one longer transform.
 */
record FourierPass(int length, int radix, int done) {
  private static final int FRESH_POWER = 4;

  /** A length of 1 gets one pass, which copies. */
  static List<FourierPass> all(int length) {
    List<FourierPass> passes = new ArrayList<>();
    int done = 1;
    for (int radix : length == 1 ? List.of(1) : Fourier.radices(length)) {
      passes.add(new FourierPass(length, radix, done));
      done *= radix;
    }
    return passes;
  }

  int butterflies() {
    return length / radix;
  }

  /** Returns what a butterfly for frequency {@code k} multiplies its inputs after the first by. */
  List<Complex> roots(Term k, Scalar type) {
    Term order = Term.index((long) done * radix);
    List<Complex> powers = new ArrayList<>();
    for (int i = 1; done > 1 && i < radix; i++) {
      // Products are cheaper than a series, but their errors add up.
      int last = i > FRESH_POWER ? FRESH_POWER : i - 1;
      powers.add(
          i == 1 || i == FRESH_POWER
              ? Complex.turn(k.times(Term.index(i)), order, type)
              : powers.get(last - 1).times(powers.get(i - last - 1)));
    }
    return powers;
  }

  /** Returns the outputs of the butterfly for frequency {@code k} of one longer transform. */
  List<Complex> butterfly(
      Term transform, Term k, List<Complex> roots, Function<Term, Complex> read) {
    Term first = transform.times(Term.index(done)).plus(k);
    List<Complex> inputs = new ArrayList<>();
    for (int i = 0; i < radix; i++) {
      Complex input = read.apply(first.plus(Term.index((long) i * butterflies())));
      inputs.add(i == 0 || done == 1 ? input : input.times(roots.get(i - 1)));
    }
    return transform(inputs);
  }

  /** Returns where that butterfly's output {@code i} goes. */
  Term place(Term transform, Term k, int i) {
    return transform
        .times(Term.index((long) done * radix))
        .plus(k)
        .plus(Term.index((long) i * done));
  }

  private static List<Complex> transform(List<Complex> x) {
    int n = x.size();
    if (n % 2 != 0) {
      return ofOddLength(x);
    }
    List<Complex> even = transform(IntStream.range(0, n / 2).mapToObj(i -> x.get(2 * i)).toList());
    List<Complex> odd =
        transform(IntStream.range(0, n / 2).mapToObj(i -> x.get(2 * i + 1)).toList());
    Complex[] result = new Complex[n];
    for (int k = 0; k < n / 2; k++) {
      Complex each = odd.get(k);
      Complex turned =
          k == 0 ? each : 4 * k == n ? each.timesMinusI() : each.times(root(k, n, each));
      result[k] = even.get(k).plus(turned);
      result[k + n / 2] = even.get(k).minus(turned);
    }
    return List.of(result);
  }

  /** Elements i and n - i meet conjugate roots, so their sum and difference halve the work. */
  private static List<Complex> ofOddLength(List<Complex> x) {
    int n = x.size();
    Complex[] result = new Complex[n];
    result[0] = x.get(0);
    for (int k = 1; 2 * k < n; k++) {
      result[0] = result[0].plus(x.get(k).plus(x.get(n - k)));
      Complex cosines = x.get(0);
      List<Complex> sines = new ArrayList<>();
      for (int i = 1; 2 * i < n; i++) {
        Complex root = root(i * k % n, n, cosines);
        cosines = cosines.plus(x.get(i).plus(x.get(n - i)).times(root.real()));
        sines.add(x.get(i).minus(x.get(n - i)).times(root.imaginary()));
      }
      Complex across = sines.stream().reduce(Complex::plus).orElseThrow().timesMinusI();
      result[k] = cosines.minus(across);
      result[n - k] = cosines.plus(across);
    }
    return List.of(result);
  }

  private static Complex root(int k, int n, Complex like) {
    Scalar type = like.real().type();
    double angle = -2 * Math.PI * k / n;
    return new Complex(
        Term.real(type, StrictMath.cos(angle)), Term.real(type, StrictMath.sin(angle)));
  }
}
