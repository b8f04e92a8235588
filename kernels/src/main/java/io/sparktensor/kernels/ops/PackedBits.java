package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;

/** Eight elements in a byte, the first in its highest bit. */
public final class PackedBits {
  private PackedBits() {}

  /** As {@code numpy.packbits}. Joining in pairs lets fusion store what is heavy to compute. */
  public static Node pack(Node t, long written) {
    if (t.dtype().isFloat()) {
      throw new TensorException(
          "t must be bool or integers, not "
              + t.dtype()
              + "; compare it first, as tensor_gt(t, 0) does");
    }
    Node packed =
        Elementwise.of(DType.UINT8, Movement.withAnAxis(t), x -> x.isNonZero().to(Scalar.INT));
    int axis = Axes.resolve(written, packed.shape());
    for (int bits = 1; bits < Byte.SIZE; bits *= 2) {
      packed = inPairs(packed, axis, bits);
    }
    return packed;
  }

  private static Node inPairs(Node t, int axis, int bits) {
    int length = t.shape().length(axis);
    int pairs = (length + 1) / 2;
    Term first = Term.axis(axis).times(Term.index(2));
    Term last = Term.parameter(length - 1L);
    return Elementwise.of(
        DType.UINT8,
        Window.along(t, axis, pairs, first),
        Window.along(t, axis, pairs, first.plus(Term.index(1)).min(last)),
        (high, low) ->
            high.shiftLeft(high.like(bits)).or(first.less(last).select(low, low.like(0))));
  }

  /** As {@code numpy.unpackbits}. */
  public static Node unpack(Node given, long written) {
    if (given.dtype() != DType.UINT8) {
      throw new TensorException("t must be uint8, not " + given.dtype());
    }
    Node bytes = Movement.withAnAxis(given);
    int axis = Axes.resolve(written, bytes.shape());
    Term i = Term.axis(axis);
    Term highest = Term.index(Byte.SIZE - 1);
    return Elementwise.of(
        DType.UINT8,
        Window.along(
            bytes,
            axis,
            (long) bytes.shape().length(axis) * Byte.SIZE,
            i.over(Term.index(Byte.SIZE))),
        x -> x.shiftRight(highest.minus(i.and(highest)).to(Scalar.INT)).and(x.like(1)));
  }
}
