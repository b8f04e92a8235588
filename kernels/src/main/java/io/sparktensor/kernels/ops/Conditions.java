package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Check;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Fold;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Op;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.Arrays;
import java.util.function.LongFunction;
import java.util.function.LongToDoubleFunction;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/** Conditions on an operand's elements: checked at once for a literal, else on the device. */
final class Conditions {
  private Conditions() {}

  /**
   * Returns {@code result}, on the condition that each element of an integer operand is from {@code
   * least} to {@code most}.
   */
  static Node integersWithin(
      Node result,
      Operand operand,
      long least,
      long most,
      String function,
      UnaryOperator<String> cause) {
    long[] known = operand.literalBits();
    DType dtype = operand.dtype();
    if (known != null) {
      for (long value : known) {
        if (value < least || value > most) {
          throw new TensorException(cause.apply(Long.toString(value)));
        }
      }
      return result;
    }
    return checked(
        result,
        operand.tensor(),
        stored -> {
          Term value = saturated(dtype, stored);
          Term within = wide(least).lessOrEqual(value).and(value.lessOrEqual(wide(most)));
          return within.select(value.like(Check.NONE), value.max(value.like(Check.NONE + 1)));
        },
        value -> new TensorException(cause.apply(Long.toString(value))).in(function));
  }

  /** Returns {@code result}, on the condition that each element of an operand is from 0 to 1. */
  static Node fractions(
      Node result, Operand operand, String function, UnaryOperator<String> cause) {
    if (checkLiteralFractions(operand, cause)) {
      return result;
    }
    return checked(
        result,
        operand.as(DType.FLOAT64),
        value -> {
          // Only -0.0, which passes, has the bits of NONE.
          Term bits = Term.intrinsic("doubleToBits", Scalar.LONG, value);
          Term within = value.like(0).lessOrEqual(value).and(value.lessOrEqual(value.like(1)));
          return within.select(bits.like(Check.NONE), bits);
        },
        bits ->
            new TensorException(cause.apply(Double.toString(Double.longBitsToDouble(bits))))
                .in(function));
  }

  /**
   * Refuses a literal with an element outside 0 to 1, and tells whether the operand is a literal.
   */
  static boolean checkLiteralFractions(Operand operand, UnaryOperator<String> cause) {
    double[] known = literalReals(operand);
    if (known == null) {
      return false;
    }
    for (double value : known) {
      if (!(value >= 0 && value <= 1)) {
        throw new TensorException(cause.apply(Double.toString(value)));
      }
    }
    return true;
  }

  static double @Nullable [] literalReals(Operand operand) {
    long[] known = operand.literalBits();
    LongToDoubleFunction real =
        operand.dtype().isFloat() ? Double::longBitsToDouble : bits -> (double) bits;
    return known == null ? null : Arrays.stream(known).mapToDouble(real).toArray();
  }

  /** Returns a stored integer as a long. A uint64 past its range gives the largest long. */
  static Term saturated(DType dtype, Term stored) {
    Term value = Casts.value(dtype, stored).to(Scalar.LONG);
    return dtype == DType.UINT64
        ? value.less(value.like(0)).select(value.like(Long.MAX_VALUE), value)
        : value;
  }

  private static Term wide(long value) {
    return Term.leaf(Op.PARAMETER, Scalar.LONG, value);
  }

  private static Node checked(
      Node result, Node values, UnaryOperator<Term> offence, LongFunction<TensorException> error) {
    Reduction all = new Reduction(values, Axes.DEFAULT.orAll(values.shape()), false, false);
    Node offender =
        all.fold(
            DType.INT64,
            stored ->
                Fold.of(
                    Term.integer(Scalar.LONG, Check.NONE),
                    offence.apply(stored),
                    Term::max,
                    worst -> worst));
    return new Elementwise(result, new Check(offender, error));
  }
}
