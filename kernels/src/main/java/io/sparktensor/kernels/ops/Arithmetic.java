package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.function.BinaryOperator;

/** Element-wise arithmetic, with NumPy's broadcasting and result dtypes. */
public final class Arithmetic {
  private Arithmetic() {}

  public static Node add(Operand a, Operand b) {
    return combine(Promotion.of(a, b), a, b, Term::plus);
  }

  public static Node subtract(Operand a, Operand b) {
    DType dtype = Promotion.of(a, b);
    if (dtype == DType.BOOL) {
      throw new TensorException("bool cannot be subtracted from bool; cast one side to an integer");
    }
    return combine(dtype, a, b, Term::minus);
  }

  public static Node multiply(Operand a, Operand b) {
    return combine(Promotion.of(a, b), a, b, Term::times);
  }

  public static Node divide(Operand a, Operand b) {
    return combine(Promotion.ofMean(Promotion.of(a, b)), a, b, Term::over);
  }

  /** Computes (t - mean) / std, where a vector runs along {@code axis}. */
  public static Node normalize(Node t, Operand mean, Operand std, long axis) {
    DType dtype = t.dtype().isFloat() ? t.dtype() : DType.FLOAT32;
    Node centred =
        combine(Casts.cast(t, dtype), along(mean.as(dtype), "mean", t.shape(), axis), Term::minus);
    return combine(centred, along(std.as(dtype), "std", t.shape(), axis), Term::over);
  }

  private static Node along(Node values, String name, Shape shape, long written) {
    // A lone number can normalise a lone number, though neither has an axis.
    boolean lone = shape.rank() == 0 && values.rank() == 0 && (written == -1 || written == 0);
    int axis = lone ? 0 : Axes.resolve(written, shape);
    if (values.rank() != 1) {
      if (!Movement.broadcast(shape, values.shape()).equals(shape)) {
        throw new TensorException(
            "%s of shape %s does not broadcast to %s".formatted(name, values.shape(), shape));
      }
      return Movement.broadcastTo(values, shape);
    }
    int length = values.shape().length(0);
    if (length != 1 && length != shape.length(axis)) {
      throw new TensorException(
          "%s has %s values, but axis %s of shape %s has %s; name the channel axis with axis"
              .formatted(name, length, written, shape, shape.length(axis)));
    }
    return Reindex.repeating(values, shape, only -> length == 1 ? Term.index(0) : Term.axis(axis));
  }

  private static Node combine(DType dtype, Operand a, Operand b, BinaryOperator<Term> body) {
    return combine(a.as(dtype), b.as(dtype), body);
  }

  private static Node combine(Node a, Node b, BinaryOperator<Term> body) {
    DType dtype = a.dtype();
    Shape shape = Movement.broadcast(a.shape(), b.shape());
    return Elementwise.of(
        dtype,
        Movement.broadcastTo(a, shape),
        Movement.broadcastTo(b, shape),
        (x, y) -> Casts.store(dtype, body.apply(Casts.value(dtype, x), Casts.value(dtype, y))));
  }
}
