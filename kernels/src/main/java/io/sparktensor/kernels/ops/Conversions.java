package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Input;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.util.Arrays;

/** What is done to a tensor as it comes from, or goes to, a SQL value. */
public final class Conversions {
  /** The order of elements in bytes: row-major or column-major. */
  public enum Order {
    C,
    F
  }

  private Conversions() {}

  public static Node fromBytes(Node bytes, DType dtype, Shape shape, Order order) {
    if (!(bytes instanceof Input input) || bytes.dtype() != DType.UINT8 || bytes.rank() != 1) {
      throw new TensorException("data must be binary, not a tensor");
    }
    new TensorType(dtype, shape).requireBytes(bytes.shape().size());
    if (order == Order.C) {
      return new Input(input.ordinal(), new TensorType(dtype, shape));
    }
    int[] reversed = new int[shape.rank()];
    Arrays.setAll(reversed, axis -> shape.length(reversed.length - 1 - axis));
    return Movement.transpose(
        new Input(input.ordinal(), new TensorType(dtype, Shape.of(reversed))), Axes.DEFAULT);
  }

  public static Node toBytes(Node t, Order order) {
    return order == Order.C ? t : Movement.transpose(t, Axes.DEFAULT);
  }

  /** Flattens for {@code ndim} 1; any other must be the tensor's rank. */
  public static Node toArray(Node t, DType dtype, int ndim) {
    if (ndim != 1 && ndim != t.rank()) {
      throw new TensorException(
          "ndim is %s, but shape %s has %s axes; ndim 1 flattens any tensor"
              .formatted(ndim, t.shape(), t.rank()));
    }
    return forSql(ndim == 1 ? Movement.flatten(t) : t, dtype);
  }

  public static Node item(Node t, DType dtype) {
    if (t.shape().size() != 1) {
      throw new TensorException(
          "shape %s has %s elements, not one".formatted(t.shape(), t.shape().size()));
    }
    return forSql(Reindex.reshaping(t, Shape.SCALAR), dtype);
  }

  /** Leaves integers that {@code dtype} might not hold, for the result's writer to check. */
  private static Node forSql(Node t, DType dtype) {
    boolean mightNotFit =
        dtype.isSignedInteger()
            && ((t.dtype().isSignedInteger() && t.dtype().bytes() > dtype.bytes())
                || (t.dtype().isUnsignedInteger() && t.dtype().bytes() >= dtype.bytes()));
    return mightNotFit ? t : Casts.cast(t, dtype);
  }
}
