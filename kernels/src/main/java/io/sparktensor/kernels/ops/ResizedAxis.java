package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.RowValue;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;

/**
 * The part of one axis that a resize reads, and the number of outputs that it becomes. The part may
 * differ from row to row, and is never empty.
 */
record ResizedAxis(int axis, RowValue start, RowValue length, int outputs) {
  /** From here on, float32 cannot hold the middle of an element. */
  private static final int MAX_FLOAT_LENGTH = 1 << 23;

  static ResizedAxis whole(Shape shape, int axis, int outputs) {
    int length = shape.length(axis);
    return new ResizedAxis(axis, (rows, row) -> 0, (rows, row) -> length, outputs);
  }

  /** Tells whether float32, in which PyTorch places the outputs, tells the elements apart. */
  boolean fitsFloat(Shape shape) {
    return Math.max(shape.length(axis), outputs) <= MAX_FLOAT_LENGTH;
  }

  /** Returns the elements for each output, but at least {@code least}. The host divides. */
  Term scale(Scalar real, double least) {
    Term bits =
        Term.rowValue(
            Scalar.LONG,
            (rows, row) ->
                Double.doubleToLongBits(Math.max((double) length.of(rows, row) / outputs, least)));
    return Casts.fromBits(DType.FLOAT64, bits).to(real);
  }

  /** Returns an output's middle, where the part's element i reaches from i to i + 1. */
  static Term centre(Term scale, Term output) {
    return scale.times(output.to(scale.type()).plus(Term.real(scale.type(), 0.5)));
  }

  /** Returns the element of the part that an output's middle lies in. */
  static Term nearest(Term scale, Term length, Term output) {
    return centre(scale, output).to(Scalar.INDEX).min(length.minus(Term.index(1)));
  }
}
