package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Op;
import io.sparktensor.kernels.ir.RowValue;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.math.BigDecimal;
import java.util.List;
import java.util.function.LongUnaryOperator;
import org.jspecify.annotations.Nullable;

/** A SQL number or boolean: one for the whole query, or one for each row. */
public final class WeakNumber implements Operand {
  private static final int LITERAL = -1;

  private final String function;
  private final DType dtype;
  private final int input;
  private final long literal;

  private WeakNumber(String function, DType dtype, int input, long literal) {
    this.function = function;
    this.dtype = dtype;
    this.input = input;
    this.literal = literal;
  }

  public static WeakNumber literal(String function, DType dtype, long bits) {
    return new WeakNumber(function, dtype, LITERAL, bits);
  }

  /** {@code function} is named in the error of a row whose number is refused. */
  public static WeakNumber column(String function, DType dtype, int input) {
    return new WeakNumber(function, dtype, input, 0);
  }

  @Override
  public DType dtype() {
    return dtype;
  }

  @Override
  public boolean isWeak() {
    return true;
  }

  @Override
  public Node tensor() {
    return as(dtype);
  }

  @Override
  public long @Nullable [] literalBits() {
    return input == LITERAL ? new long[] {literal} : null;
  }

  @Override
  public Node as(DType target) {
    return as(target, value -> value);
  }

  /** An integer passes through {@code limit} on its way to an integer dtype. */
  Node as(DType target, LongUnaryOperator limit) {
    if (!target.isFloat() && (dtype.isFloat() || (target == DType.BOOL && dtype != target))) {
      return Casts.cast(tensor(), target);
    }
    Term element =
        stored(
            target,
            bits ->
                target.isFloat()
                    ? Elements.floatBits(target, real(bits))
                    : requireInRange(target, limit.applyAsLong(bits)));
    return new Elementwise(target, Shape.SCALAR, List.of(), none -> element);
  }

  /** Returns the number as a stored element. Floats may round; any other change is an error. */
  public Term asFill(DType target) {
    return stored(target, bits -> fillBits(target, bits));
  }

  /** Returns the stored bits of a literal, by the rules of {@link #asFill}. */
  public long literalFill(DType target) {
    return fillBits(target, literal);
  }

  private long fillBits(DType target, long bits) {
    double value = real(bits);
    if (target.isFloat()) {
      long rounded = Elements.floatBits(target, value);
      if (Double.isFinite(value) == Double.isFinite(Elements.toDouble(target, rounded))) {
        return rounded;
      }
    } else if (!dtype.isFloat()) {
      if (Elements.holds(target, bits)) {
        return bits;
      }
    } else if (value == Math.rint(value) && value >= -0x1p63 && value < 0x1p64) {
      long whole = new BigDecimal(value).longValue();
      if (value >= 0x1p63 ? target == DType.UINT64 : Elements.holds(target, whole)) {
        return whole;
      }
    }
    throw new TensorException(
        "%s cannot hold the value %s; cast the tensor first".formatted(target, text(bits)));
  }

  static long requireInRange(DType target, long value) {
    if (!Elements.holds(target, value)) {
      throw new TensorException(
          "the integer %s is out of range for %s; cast the tensor first".formatted(value, target));
    }
    return value;
  }

  private Term stored(DType target, LongUnaryOperator convert) {
    Term bits =
        input == LITERAL
            ? Term.leaf(Op.PARAMETER, Scalar.LONG, convert.applyAsLong(literal))
            : Term.rowValue(Scalar.LONG, map(convert));
    return Casts.fromBits(target, bits);
  }

  /** Returns what {@code convert} makes of each row's bits. A literal is converted at once. */
  public RowValue map(LongUnaryOperator convert) {
    if (input == LITERAL) {
      long converted = convert.applyAsLong(literal);
      return (rows, row) -> converted;
    }
    return (rows, row) -> {
      try {
        return convert.applyAsLong(rows.number(input, row));
      } catch (TensorException e) {
        throw e.in(function);
      }
    };
  }

  /** Returns each row's bits. */
  public RowValue bits() {
    return map(bits -> bits);
  }

  public double real(long bits) {
    return dtype.isFloat() ? Double.longBitsToDouble(bits) : (double) bits;
  }

  public String text(long bits) {
    return dtype.isFloat() ? Double.toString(real(bits)) : Long.toString(bits);
  }
}
