package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;

/**
 * Keys that are ordered as the elements of a dtype are, with as few bits as that allows. NaN is the
 * largest, and -0.0 equals 0.0.
 */
record SortKeys(DType dtype) {
  int bits() {
    return Byte.SIZE * (dtype.isFloat() ? Math.max(dtype.bytes(), Float.BYTES) : dtype.bytes());
  }

  /** Returns what keeps the keys of a narrow signed dtype from being negative. */
  private long bias() {
    return bits() < Long.SIZE && (dtype.isFloat() || dtype.isSignedInteger())
        ? 1L << (bits() - 1)
        : 0;
  }

  Node of(Node t, boolean reversed) {
    long flip = reversed ? -1L >>> (Long.SIZE - bits()) : 0;
    return Elementwise.of(
        DType.INT64,
        t,
        stored -> {
          Term key = signed(Casts.value(dtype, stored)).to(Scalar.LONG);
          return key.plus(key.like(bias())).xor(key.like(flip));
        });
  }

  private Term signed(Term value) {
    if (!dtype.isFloat()) {
      return Casts.ordered(dtype, value);
    }
    boolean wide = dtype == DType.FLOAT64;
    Term bits =
        wide
            ? Term.intrinsic("doubleToBits", Scalar.LONG, value)
            : Term.intrinsic("floatToBits", Scalar.INT, value);
    Term most = bits.like(wide ? Long.MAX_VALUE : Integer.MAX_VALUE);
    Term magnitude = bits.and(most);
    // Without a branch on the sign, which a CPU could not predict.
    Term sign = bits.shiftRight(bits.like(bits() - 1L));
    return value.isNan().select(most, magnitude.xor(sign).minus(sign));
  }

  /** Returns the element that has a key, as a double. */
  Term toDouble(Term key) {
    Term signed = key.minus(key.like(bias()));
    if (!dtype.isFloat()) {
      return dtype == DType.UINT64
          ? Casts.toDouble(dtype, Casts.ordered(dtype, signed))
          : signed.to(Scalar.DOUBLE);
    }
    Term magnitude =
        Casts.fromBits(dtype == DType.FLOAT64 ? dtype : DType.FLOAT32, signed.abs())
            .to(Scalar.DOUBLE);
    return signed.less(signed.like(0)).select(magnitude.negate(), magnitude);
  }
}
