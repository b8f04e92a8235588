package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.Node;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A tensor argument. A weak one takes its partner's dtype, as a Python number does in NumPy. */
public sealed interface Operand permits Operand.Strong, Operand.WeakArray, WeakNumber {
  /** Returns the operand as a tensor of its own dtype. */
  Node tensor();

  DType dtype();

  boolean isWeak();

  /** Returns the operand in {@code dtype}. A weak integer that does not fit is an error. */
  Node as(DType dtype);

  /** Returns the elements of a weak literal, as {@link Rows#number} gives them, or else null. */
  default long @Nullable [] literalBits() {
    return null;
  }

  /** A tensor with a dtype of its own. */
  record Strong(Node tensor) implements Operand {
    @Override
    public DType dtype() {
      return tensor.dtype();
    }

    @Override
    public boolean isWeak() {
      return false;
    }

    @Override
    public Node as(DType dtype) {
      return Casts.cast(tensor, dtype);
    }
  }

  /** A literal array of plain numbers. */
  record WeakArray(Node tensor, ByteBuffer data) implements Operand {
    @Override
    public DType dtype() {
      return tensor.dtype();
    }

    @Override
    public boolean isWeak() {
      return true;
    }

    @Override
    public long[] literalBits() {
      long[] elements = new long[tensor.shape().size()];
      Arrays.setAll(
          elements,
          i -> {
            long bits = Elements.bits(dtype(), data, i);
            return dtype().isFloat()
                ? Double.doubleToRawLongBits(Elements.toDouble(dtype(), bits))
                : bits;
          });
      return elements;
    }

    @Override
    public Node as(DType dtype) {
      if (!dtype().isFloat() && !dtype.isFloat() && dtype != DType.BOOL) {
        for (int i = 0; i < tensor.shape().size(); i++) {
          WeakNumber.requireInRange(dtype, Elements.bits(dtype(), data, i));
        }
      }
      return Casts.cast(tensor, dtype);
    }
  }
}
