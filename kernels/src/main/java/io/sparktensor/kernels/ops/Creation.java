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
import java.math.BigDecimal;
import java.math.RoundingMode;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Tensors that follow from a few numbers. */
public final class Creation {
  private Creation() {}

  /** Each number is a Long or a Double. */
  public static Node arange(Number start, Number stop, Number step) {
    if (step.doubleValue() == 0) {
      throw new TensorException("step is " + step + "; use a positive or a negative number");
    }
    boolean whole = start instanceof Long && stop instanceof Long && step instanceof Long;
    double count =
        whole
            ? wholeCount(start.longValue(), stop.longValue(), step.longValue())
            : realCount(stop.doubleValue() - start.doubleValue(), step.doubleValue());
    if (!Double.isFinite(count) || count > Shape.MAX_ELEMENTS) {
      throw new TensorException(
          "cannot count from %s to %s in steps of %s; a tensor holds at most %s elements"
              .formatted(start, stop, step, Shape.MAX_ELEMENTS));
    }
    Term element =
        whole
            ? word(start.longValue())
                .plus(Term.position().to(Scalar.LONG).times(word(step.longValue())))
            : realElement(start.doubleValue(), start.doubleValue() + step.doubleValue());
    Shape shape = Shape.of((int) Math.max(count, 0));
    return new Elementwise(whole ? DType.INT64 : DType.FLOAT64, shape, List.of(), none -> element);
  }

  private static double wholeCount(long start, long stop, long step) {
    BigDecimal span = BigDecimal.valueOf(stop).subtract(BigDecimal.valueOf(start));
    return span.divide(BigDecimal.valueOf(step), RoundingMode.CEILING).doubleValue();
  }

  /** A step so long that the quotient underflows still leaves the start. */
  private static double realCount(double span, double step) {
    double steps = span / step;
    return span != 0 && Double.compare(steps, 0.0) == 0 ? 1 : Math.ceil(steps);
  }

  /** NumPy writes the first two elements, and steps on by their rounded difference. */
  private static Term realElement(double first, double second) {
    Term at = Term.position();
    Term start = Casts.parameter(first);
    Term later = start.plus(at.to(Scalar.DOUBLE).times(Casts.parameter(second - first)));
    return at.less(at.like(2)).select(at.isNonZero().select(Casts.parameter(second), start), later);
  }

  private static Term word(long bits) {
    return Term.leaf(Op.PARAMETER, Scalar.LONG, bits);
  }

  public static Node full(Shape shape, Operand value, @Nullable DType dtype) {
    Node fill = value.as(dtype == null ? Promotion.ofAll(List.of(value)) : dtype);
    if (!Movement.broadcast(fill.shape(), shape).equals(shape)) {
      throw new TensorException(
          "value of shape %s does not broadcast to %s".formatted(fill.shape(), shape));
    }
    return Movement.broadcastTo(fill, shape);
  }

  /** Refuses an index that has no place, as PyTorch does. */
  public static Node oneHot(Operand indices, long length) {
    Node t = indices.tensor();
    if (!t.isEmpty()) {
      Bitwise.requireIntegers(t);
    }
    Term place = Term.axis(t.rank()).to(Scalar.INT);
    // The low 32 bits decide, since a row with any wider index is refused.
    Node hot =
        Elementwise.of(
            DType.BOOL,
            Reindex.repeating(Casts.cast(t, DType.INT32), t.shape().followedBy(length), Term::axis),
            index -> Casts.store(DType.BOOL, index.equalTo(place)));
    return t.isEmpty()
        ? hot
        : Conditions.integersWithin(
            hot,
            indices,
            0,
            length - 1,
            "tensor_one_hot",
            index -> "index %s is out of range for a length of %s".formatted(index, length));
  }
}
