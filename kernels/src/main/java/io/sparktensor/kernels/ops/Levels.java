package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;

/**
 * torchvision's arithmetic on the levels of one dtype. Integers are computed in float32 and
 * truncated. Floats round to their dtype after each operation.
 */
record Levels(DType dtype) {
  Levels {
    if (dtype == DType.BOOL || dtype == DType.UINT32 || dtype == DType.UINT64) {
      throw new TensorException(
          "%s is no dtype for colours; cast the image to uint8, or to floats from 0 to 1"
              .formatted(dtype));
    }
  }

  /** Returns the dtype of the numbers that {@link #number} gives. */
  DType working() {
    return dtype == DType.FLOAT64 ? dtype : DType.FLOAT32;
  }

  Term number(Term stored) {
    return Casts.value(dtype, stored).to(Scalar.holding(working()));
  }

  Term rounded(Term number) {
    return dtype.isFloat() ? number(Casts.store(dtype, number)) : number;
  }

  /** Stores a number that the dtype can hold. */
  Term stored(Term number) {
    return dtype.isFloat() ? Casts.store(dtype, number) : number.to(Scalar.holding(dtype));
  }

  /** Stores a number, held between black and white. */
  Term clamped(Term number) {
    if (dtype.isFloat()) {
      return stored(number.max(number.like(0)).min(number.like(1)));
    }
    Term whole = stored(number);
    return whole.max(whole.like(0)).min(whole.like(Elements.max(dtype)));
  }

  /** Returns a level as a float32 in which white is 1. */
  Term fraction(Term stored) {
    Term number = number(stored).to(Scalar.FLOAT);
    return dtype.isFloat() ? number : number.over(number.like(Elements.max(dtype)));
  }

  /** Stores a {@link #fraction}. Each integer stands for an equal share of the range. */
  Term ofFraction(Term fraction) {
    if (dtype.isFloat()) {
      return stored(fraction);
    }
    Term white = Term.real(Scalar.FLOAT, (double) Elements.max(dtype) + 0.999);
    return Casts.store(dtype, fraction.times(white));
  }
}
