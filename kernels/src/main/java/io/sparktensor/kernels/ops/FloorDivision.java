package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;

/** The two results of {@code numpy.divmod}. */
public final class FloorDivision {
  private record Parts(Term quotient, Term remainder) {}

  private FloorDivision() {}

  public static Node quotient(Operand a, Operand b) {
    DType dtype = Promotion.ofNumber(Promotion.of(a, b));
    return Arithmetic.combine(dtype, a, b, (x, y) -> divide(dtype, x, y).quotient());
  }

  public static Node remainder(Operand a, Operand b) {
    DType dtype = Promotion.ofNumber(Promotion.of(a, b));
    return Arithmetic.combine(dtype, a, b, (x, y) -> divide(dtype, x, y).remainder());
  }

  private static Parts divide(DType dtype, Term x, Term y) {
    if (dtype.isFloat()) {
      return divideFloats(x, y);
    }
    String helper =
        dtype == DType.UINT64
            ? "floorDivideUnsigned"
            : x.type() == Scalar.LONG ? "floorDivideLong" : "floorDivideInt";
    Term quotient = Term.intrinsic(helper, x.type(), x, y);
    return new Parts(quotient, y.isNonZero().select(x.minus(quotient.times(y)), y));
  }

  /** The quotient follows from the exact remainder, so 1 // 0.1 is 9, though 1 / 0.1 is 10. */
  private static Parts divideFloats(Term x, Term y) {
    Term zero = x.like(0);
    Term rest = Term.intrinsic("fmod", x.type(), x, y);
    Term opposed = rest.isNonZero().and(rest.less(zero).xor(y.less(zero)));
    Term nearlyWhole = x.minus(rest).over(y).minus(opposed.to(x.type()));
    Term below = Term.math("floor", nearlyWhole);
    Term whole = below.plus(Term.real(x.type(), 0.5).less(nearlyWhole.minus(below)).to(x.type()));
    Term ratio = x.over(y);
    return new Parts(
        y.isNonZero().select(nearlyWhole.isNonZero().select(whole, zeroLike(ratio)), ratio),
        rest.isNonZero().select(opposed.select(rest.plus(y), rest), zeroLike(y)));
  }

  private static Term zeroLike(Term signed) {
    return Term.intrinsic("copysign", signed.type(), signed.like(0), signed);
  }
}
