package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.Arrays;
import java.util.List;

/**
 * Tensors of seeded draws. Users' stored results depend on every rounding here: see docs/random.md.
 * Devices differ in their own logarithm and sine, so both are series of exactly rounded steps.
 */
public final class Noise {
  private static final int FRACTION_BITS = 23;

  private Noise() {}

  public static Node uniform(Shape shape, WeakNumber key, WeakNumber seed) {
    Term word = Draws.wordAtPosition("tensor_rand", key, seed);
    Term top = Bitwise.shiftInZeros(word, word.like(40)).to(Scalar.INT);
    return tensor(shape, top.to(Scalar.FLOAT).times(real(0x1p-24)));
  }

  /** Box and Muller's method: 40 bits of a word give the radius, and the other 24 the angle. */
  public static Node normal(Shape shape, WeakNumber key, WeakNumber seed) {
    Term word = Draws.wordAtPosition("tensor_randn", key, seed);
    Term high = Bitwise.shiftInZeros(word, word.like(24)).plus(word.like(1)).to(Scalar.FLOAT);
    Term low = word.and(word.like(0xFF_FFFF)).to(Scalar.INT);
    Term radius =
        Term.intrinsic("rootFloat", Scalar.FLOAT, minusTwiceLog(high.times(real(0x1p-40))));
    Term centred = low.minus(low.like(1 << 23)).to(Scalar.FLOAT).plus(real(0.5));
    return tensor(shape, radius.times(sine(centred.times(real(Math.PI * 0x1p-24)))));
  }

  /** With u = m / 2^n, m from 0.75 to 1.5 and s = (m - 1) / (m + 1), ln m is 2 atanh s. */
  private static Term minusTwiceLog(Term u) {
    Term bits = Term.intrinsic("floatToBits", Scalar.INT, u);
    Term shift = bits.like(FRACTION_BITS);
    Term n = bits.like(Float.floatToIntBits(1.5f) - 1L).minus(bits).shiftRight(shift);
    Term m = Term.intrinsic("bitsToFloat", Scalar.FLOAT, bits.plus(n.shiftLeft(shift)));
    Term s = m.minus(real(1)).over(m.plus(real(1)));
    return n.to(Scalar.FLOAT)
        .times(real(1.3862943611198906)) // 2 ln 2
        .minus(real(4).times(oddSeries(s, 1, 3, 5, 7, 9)));
  }

  /** For angles up to a right one. */
  private static Term sine(Term x) {
    return oddSeries(x, 1, -6, 120, -5040, 362_880, -39_916_800);
  }

  /** Sums x, x^3, x^5 and so on, each over its divisor, by Horner's rule. */
  private static Term oddSeries(Term x, int... divisors) {
    double[] highestFirst = new double[divisors.length];
    Arrays.setAll(highestFirst, i -> 1.0 / divisors[divisors.length - 1 - i]);
    return x.times(x).polynomial(highestFirst).times(x);
  }

  private static Term real(double value) {
    return Term.real(Scalar.FLOAT, value);
  }

  private static Node tensor(Shape shape, Term element) {
    return new Elementwise(DType.FLOAT32, shape, List.of(), none -> element);
  }
}
