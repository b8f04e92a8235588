package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Term;
import java.util.function.BinaryOperator;

/** Element-wise functions of integers' bits. */
public final class Bitwise {
  private Bitwise() {}

  public static Node combine(Operand a, Operand b, BinaryOperator<Term> body) {
    return Arithmetic.combine(commonInteger(a, b), a, b, body);
  }

  public static Node not(Node t) {
    requireIntegers(t);
    return Unary.same(t, x -> x.xor(x.like(t.dtype() == DType.BOOL ? 1 : -1)));
  }

  /** Counts the bits of the absolute value, as {@code numpy.bitwise_count} does. */
  public static Node count(Node t) {
    requireIntegers(t);
    return Elementwise.of(
        DType.UINT8,
        t,
        stored -> {
          Term x = Casts.value(t.dtype(), stored);
          Term magnitude = t.dtype().isSignedInteger() ? x.abs() : x;
          return Casts.store(DType.UINT8, Term.intrinsic("popcount", x.type(), magnitude));
        });
  }

  public static Node shiftLeft(Operand a, Operand b) {
    DType dtype = Promotion.ofNumber(commonInteger(a, b));
    return Arithmetic.combine(
        dtype, a, b, (x, bits) -> keepsAny(dtype, bits).select(x.shiftLeft(bits), x.like(0)));
  }

  public static Node shiftRight(Operand a, Operand b) {
    DType dtype = Promotion.ofNumber(commonInteger(a, b));
    return Arithmetic.combine(
        dtype,
        a,
        b,
        (x, bits) -> {
          Term keepsAny = keepsAny(dtype, bits);
          if (dtype.isSignedInteger()) {
            return x.shiftRight(
                keepsAny.select(bits, x.like((long) Byte.SIZE * dtype.bytes() - 1)));
          }
          Term shifted = dtype == DType.UINT64 ? shiftInZeros(x, bits) : x.shiftRight(bits);
          return keepsAny.select(shifted, x.like(0));
        });
  }

  /** Shifts a long right by 0 to 63 bits, as Java's {@code >>>} does. */
  static Term shiftInZeros(Term x, Term bits) {
    Term signs = x.like(Long.MIN_VALUE).shiftRight(bits).shiftLeft(x.like(1));
    return x.shiftRight(bits).and(signs.xor(x.like(-1)));
  }

  /** NumPy reads a count as unsigned, so a negative one also shifts every bit out. */
  private static Term keepsAny(DType dtype, Term bits) {
    return bits.and(bits.like((long) -Byte.SIZE * dtype.bytes())).equalTo(bits.like(0));
  }

  private static DType commonInteger(Operand a, Operand b) {
    DType dtype = Promotion.of(a, b);
    if (dtype.isFloat()) {
      throw new TensorException(
          "%s and %s have no integer dtype in common; cast them to one"
              .formatted(a.dtype(), b.dtype()));
    }
    return dtype;
  }

  static void requireIntegers(Node t) {
    if (t.dtype().isFloat()) {
      throw new TensorException("t must be integers, not " + t.dtype() + "; cast it first");
    }
  }
}
