package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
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

  public static Node floor(Node t) {
    return t.dtype().isFloat() ? same(t, x -> Term.math("floor", x)) : t;
  }

  public static Node isNan(Node t) {
    return Elementwise.of(
        DType.BOOL, t, x -> Casts.store(DType.BOOL, Casts.value(t.dtype(), x).isNan()));
  }

  /** Takes the exponential of a number that is not positive, so that nothing overflows. */
  public static Term sigmoid(Term x) {
    Term small = Term.math("exp", x.abs().negate());
    return x.less(x.like(0)).select(small, x.like(1)).over(x.like(1).plus(small));
  }

  private static Node same(Node t, UnaryOperator<Term> body) {
    return Elementwise.of(
        t.dtype(), t, x -> Casts.store(t.dtype(), body.apply(Casts.value(t.dtype(), x))));
  }
}
