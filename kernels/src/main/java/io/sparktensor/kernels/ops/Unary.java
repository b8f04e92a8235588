package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.function.UnaryOperator;

/** Element-wise functions of one tensor. */
public final class Unary {
  private Unary() {}

  /** Applies a function of floats. Integers take the narrowest float that holds them. */
  public static Node real(Node t, UnaryOperator<Term> body) {
    return same(Casts.cast(t, Promotion.smallestFloat(t.dtype())), body);
  }

  public static Node abs(Node t) {
    return t.dtype().isFloat() || t.dtype().isSignedInteger() ? same(t, Term::abs) : t;
  }

  public static Node negate(Node t) {
    if (t.dtype() == DType.BOOL) {
      throw new TensorException("bool cannot be negated; use tensor_eq(t, false)");
    }
    return same(t, Term::negate);
  }

  /** Rounds halves to even. As in NumPy, bool gives float16. */
  public static Node round(Node t) {
    return t.dtype().isFloat() || t.dtype() == DType.BOOL ? real(t, x -> Term.math("rint", x)) : t;
  }

  /** Rounds floats to whole numbers, which integers are already. */
  public static Node whole(Node t, UnaryOperator<Term> rounding) {
    return t.dtype().isFloat() ? same(t, rounding) : t;
  }

  /** Both zeros give 0.0. */
  public static Node sign(Node t) {
    if (t.dtype() == DType.BOOL) {
      throw new TensorException("bool has no sign; cast it to an integer");
    }
    return same(
        t,
        x -> {
          Term size = x.isNan().select(x, x.isNonZero().to(x.type()));
          return t.dtype().isUnsignedInteger() ? size : x.less(x.like(0)).select(x.like(-1), size);
        });
  }

  public static Node isNan(Node t) {
    return test(t, Term::isNan, false);
  }

  public static Node isFinite(Node t) {
    return test(t, Term::isFinite, true);
  }

  public static Node isInfinite(Node t) {
    return test(t, x -> x.abs().equalTo(Term.real(x.type(), Double.POSITIVE_INFINITY)), false);
  }

  private static Node test(Node t, UnaryOperator<Term> ofFloat, boolean ofInteger) {
    return Elementwise.of(
        DType.BOOL,
        t,
        x ->
            t.dtype().isFloat()
                ? Casts.store(DType.BOOL, ofFloat.apply(Casts.value(t.dtype(), x)))
                : Term.integer(Scalar.INT, ofInteger ? 1 : 0));
  }

  /** Replaces NaN with a number, and each infinity with the nearest finite float. */
  public static Node nanToNumber(Node t, WeakNumber nan) {
    DType dtype = t.dtype();
    if (!dtype.isFloat()) {
      return t;
    }
    double most = Elements.toDouble(dtype, Elements.floatBits(dtype, Double.POSITIVE_INFINITY) - 1);
    return Arithmetic.combine(
        t,
        nan.as(dtype),
        (x, fill) ->
            x.isNan()
                .select(fill, x.min(Term.real(x.type(), most)).max(Term.real(x.type(), -most))));
  }

  /** A GPU's own logarithm can just miss the exponent of a power of two. */
  public static Term binaryLog(Term x) {
    Term log = Term.intrinsic("log2", x.type(), x);
    Term bits =
        x.type() == Scalar.FLOAT
            ? Term.intrinsic("floatToBits", Scalar.INT, x)
            : Term.intrinsic("doubleToBits", Scalar.LONG, x);
    Term fraction = bits.and(bits.like((1L << (x.type() == Scalar.FLOAT ? 23 : 52)) - 1));
    Term isSubnormalPower = bits.and(bits.minus(bits.like(1))).equalTo(bits.like(0));
    return fraction.equalTo(bits.like(0)).or(isSubnormalPower).select(Term.math("rint", log), log);
  }

  /** Likewise for the powers of ten that a long holds, and their inverses. */
  public static Term decimalLog(Term x) {
    Term log = Term.math("log10", x);
    Term exponent = Term.math("rint", log);
    Term digits = exponent.abs().min(x.like(18)).to(Scalar.LONG);
    Term power = Term.intrinsic("wholePower", Scalar.LONG, digits.like(10), digits).to(x.type());
    return x.equalTo(exponent.less(x.like(0)).select(x.like(1).over(power), power))
        .select(exponent, log);
  }

  /** Takes the exponential of a number that is not positive, so that nothing overflows. */
  public static Term sigmoid(Term x) {
    Term small = Term.math("exp", x.abs().negate());
    return x.less(x.like(0)).select(small, x.like(1)).over(x.like(1).plus(small));
  }

  /** PoCL gives 0.0 for a subnormal number. Such a number is its own answer. */
  public static Term logOfOnePlus(Term x) {
    return x.abs().less(Term.real(x.type(), 0x1p-60)).select(x, Term.math("log1p", x));
  }

  static Node same(Node t, UnaryOperator<Term> body) {
    return Elementwise.of(
        t.dtype(), t, x -> Casts.store(t.dtype(), body.apply(Casts.value(t.dtype(), x))));
  }
}
