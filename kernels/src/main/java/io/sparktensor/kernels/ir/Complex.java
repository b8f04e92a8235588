package io.sparktensor.kernels.ir;

import java.util.List;

/** Arithmetic on a complex number of two terms. */
public record Complex(Term real, Term imaginary) {
  /**
   * Returns exp(-2 pi i k / n), for indices with 0 <= k <= n. The whole quarter turns are taken off
   * in integers and the rest is a Taylor series, so it is accurate for any n, and quick.
   */
  public static Complex turn(Term k, Term n, Scalar type) {
    Term quarters = k.to(type).times(ratio(4, n, type)).plus(Term.real(type, 0.5)).to(Scalar.INT);
    Term rest = k.to(Scalar.INT).times(quarters.like(4)).minus(quarters.times(n.to(Scalar.INT)));
    Term angle = rest.to(type).times(ratio(Math.PI / 2, n, type));
    Term square = angle.times(angle);
    Complex near = new Complex(series(square, 0), series(square, 1).times(angle).negate());
    Complex odd = near.timesMinusI().where(quarters.and(quarters.like(1)).isNonZero(), near);
    return odd.negate().where(quarters.and(quarters.like(2)).isNonZero(), odd);
  }

  private static Term ratio(double value, Term n, Scalar type) {
    return n.op() == Op.CONSTANT
        ? Term.real(type, value / (double) n.number())
        : Term.real(type, value).over(n.to(type));
  }

  /** Returns cos(x) if {@code first} is 0, and sin(x) / x if it is 1, up to an eighth of a turn. */
  private static Term series(Term square, int first) {
    double[] coefficients = new double[square.type() == Scalar.FLOAT ? 6 - first : 9];
    double coefficient = 1;
    for (int i = 1; i <= coefficients.length; i++) {
      coefficients[coefficients.length - i] = coefficient;
      coefficient = -coefficient / ((2.0 * i + first - 1) * (2.0 * i + first));
    }
    return square.polynomial(coefficients);
  }

  /**
   * Returns frequencies k and n - k of a real signal of 2n samples. {@code own} and {@code
   * mirrored} are those of its even samples plus i times its odd ones. {@code root} is the {@link
   * #turn} by k of 2n.
   */
  public static List<Complex> untangle(Complex own, Complex mirrored, Complex root) {
    Term half = Term.real(own.real.type(), 0.5);
    Complex even = own.plus(mirrored.conjugate()).times(half);
    Complex odd = own.minus(mirrored.conjugate()).times(half).timesMinusI();
    Complex turned = odd.times(root);
    return List.of(even.plus(turned), even.conjugate().minus(turned.conjugate()).plusZero());
  }

  /** Turns -0.0 into 0.0, whose angle is NumPy's. */
  private Complex plusZero() {
    return new Complex(real, imaginary.plus(imaginary.like(0)));
  }

  public Complex plus(Complex other) {
    return new Complex(real.plus(other.real), imaginary.plus(other.imaginary));
  }

  public Complex minus(Complex other) {
    return new Complex(real.minus(other.real), imaginary.minus(other.imaginary));
  }

  public Complex times(Complex other) {
    return new Complex(
        real.times(other.real).minus(imaginary.times(other.imaginary)),
        real.times(other.imaginary).plus(imaginary.times(other.real)));
  }

  public Complex times(Term factor) {
    return new Complex(real.times(factor), imaginary.times(factor));
  }

  public Complex timesMinusI() {
    return new Complex(imaginary, real.negate());
  }

  public Complex negate() {
    return new Complex(real.negate(), imaginary.negate());
  }

  public Complex conjugate() {
    return new Complex(real, imaginary.negate());
  }

  /** Returns this where a condition holds, and else {@code other}. */
  public Complex where(Term condition, Complex other) {
    return new Complex(
        condition.select(real, other.real), condition.select(imaginary, other.imaginary));
  }

  public Complex zero() {
    return new Complex(real.like(0), real.like(0));
  }
}
