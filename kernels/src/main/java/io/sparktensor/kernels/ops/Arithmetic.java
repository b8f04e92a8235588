package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Op;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.Arrays;
import java.util.List;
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

  public static Node power(Operand a, Operand b) {
    DType dtype = Promotion.ofNumber(Promotion.of(a, b));
    if (isLiteral(b, 2)) {
      Node base = a.as(dtype);
      return combine(base, base, Term::times);
    }
    // NumPy takes the root, which differs at -0.0 and -inf, for every dtype but float16.
    if (isLiteral(b, 0.5) && dtype != DType.FLOAT16) {
      Node base = a.as(dtype);
      return combine(base, base, (x, same) -> Term.math("sqrt", x.to(Scalar.DOUBLE)));
    }
    if (dtype.isFloat()) {
      return combine(dtype, a, b, Arithmetic::realPower);
    }
    Node power =
        combine(
            dtype,
            a,
            b,
            (x, y) ->
                Term.intrinsic("wholePower", Scalar.LONG, x.to(Scalar.LONG), y.to(Scalar.LONG)));
    return power.isEmpty() || !b.dtype().isSignedInteger()
        ? power
        : Conditions.integersWithin(
            power,
            b,
            0,
            Long.MAX_VALUE,
            "tensor_pow",
            exponent ->
                "an integer cannot be raised to the negative power "
                    + exponent
                    + "; cast it to a float first");
  }

  private static boolean isLiteral(Operand operand, double value) {
    return operand instanceof WeakNumber
        && Arrays.equals(Conditions.literalReals(operand), new double[] {value});
  }

  /** Exact powers come out exact. Java alone gives NaN for some powers of 1 and -1. */
  private static Term realPower(Term x, Term y) {
    Term one = x.like(1);
    Term infinite = y.abs().equalTo(Term.real(y.type(), Double.POSITIVE_INFINITY));
    Term power =
        x.type() == Scalar.FLOAT
            ? Term.intrinsic("floatPower", Scalar.FLOAT, x, y)
            : Term.math("pow", x, y);
    return x.equalTo(one).or(x.abs().equalTo(one).and(infinite)).select(one, power);
  }

  /** Applies a function of two floats. Integers take the narrowest float that holds them. */
  public static Node real(Operand a, Operand b, BinaryOperator<Term> body) {
    return combine(Promotion.smallestFloat(a, b), a, b, body);
  }

  /** Returns a tensor whose every element has these stored bits. */
  static Node filled(DType dtype, Shape shape, long bits) {
    Term element = Casts.fromBits(dtype, Term.leaf(Op.PARAMETER, Scalar.LONG, bits));
    return new Elementwise(dtype, shape, List.of(), none -> element);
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

  static Node combine(DType dtype, Operand a, Operand b, BinaryOperator<Term> body) {
    return combine(a.as(dtype), b.as(dtype), body);
  }

  /** Broadcasts two tensors of one dtype, and gives {@code body} their values. */
  static Node combine(Node a, Node b, BinaryOperator<Term> body) {
    DType dtype = a.dtype();
    Shape shape = Movement.broadcast(a.shape(), b.shape());
    return Elementwise.of(
        dtype,
        Movement.broadcastTo(a, shape),
        Movement.broadcastTo(b, shape),
        (x, y) -> Casts.store(dtype, body.apply(Casts.value(dtype, x), Casts.value(dtype, y))));
  }
}
