package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;

/** Differences of neighbours along an axis. */
public final class Differences {
  /** The code grows with the order, because each difference rounds to the dtype. */
  public static final int MAX_ORDER = 64;

  private Differences() {}

  /** As {@code numpy.diff}, which tells of bools whether they differ. */
  public static Node diff(Node t, long order, long written) {
    if (order == 0) {
      return t;
    }
    int axis = Axes.resolve(written, t.shape());
    Shape shape = t.shape().with(axis, Math.max(t.shape().length(axis) - order, 0));
    if (shape.size() == 0) {
      return Reindex.reshaping(t, shape);
    }
    if (order > MAX_ORDER) {
      throw new TensorException("n is %s; use 0 to %s".formatted(order, MAX_ORDER));
    }
    Term i = Term.axis(axis);
    Node result = t;
    for (int length = t.shape().length(axis) - 1; length >= shape.length(axis); length--) {
      result =
          Arithmetic.combine(
              Window.along(result, axis, length, i.plus(i.like(1))),
              Window.along(result, axis, length, i),
              Term::minus);
    }
    return result;
  }

  /** As {@code numpy.gradient}: central differences, and one-sided ones at the two ends. */
  public static Node gradient(Node t, long written) {
    int axis = Axes.resolve(written, t.shape());
    int length = t.shape().length(axis);
    if (t.dtype() == DType.BOOL) {
      throw new TensorException("bool has no gradient; cast it first");
    }
    if (length < 2) {
      throw new TensorException(
          "axis %s of shape %s is too short; a gradient needs 2 elements"
              .formatted(written, t.shape()));
    }
    DType dtype = Promotion.ofMean(t.dtype());
    Node real = Casts.cast(t, dtype);
    Term i = Term.axis(axis);
    Term after = i.plus(i.like(1)).min(Term.parameter(length - 1L));
    Term before = i.minus(i.like(1)).max(i.like(0));
    Node rise =
        Arithmetic.combine(
            Window.along(real, axis, length, after),
            Window.along(real, axis, length, before),
            Term::minus);
    return Elementwise.of(
        dtype,
        rise,
        stored -> {
          Term x = Casts.value(dtype, stored);
          Term atAnEnd = after.minus(before).equalTo(i.like(1));
          return Casts.store(dtype, atAnEnd.select(x, x.times(Term.real(x.type(), 0.5))));
        });
  }
}
