package io.sparktensor.spark.row.input;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ops.Draws;
import io.sparktensor.kernels.plan.Formula;
import java.util.ArrayList;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StringType;
import org.jspecify.annotations.Nullable;

/**
 * An argument that Spark evaluates and a formula reads, either as a constant or as an input.
 *
 * @param function the function that errors name
 * @param parameter the parameter that errors name
 * @param decimalsAs the integer dtype that a tensor of decimals is read as, or null for float64
 * @param lenient whether a value that cannot be read stands for NULL
 */
public record SqlArgument(
    Expression expression,
    Form form,
    String function,
    String parameter,
    @Nullable DType decimalsAs,
    boolean lenient) {
  /** What the formula receives. */
  public enum Form {
    TENSOR,
    NUMBER,
    /** A key or seed, which is int64 whatever its SQL type. */
    INT64,
    SETTING;

    public static Form of(Parameter.Kind kind, DataType type) {
      return switch (kind) {
        case MODEL -> type instanceof BinaryType ? TENSOR : SETTING;
        case TENSOR, TENSORS, NAMED_TENSORS, BYTES -> SqlNumbers.isNumber(type) ? NUMBER : TENSOR;
        case NUMBER -> NUMBER;
        case KEY, SEED -> INT64;
        default -> SETTING;
      };
    }
  }

  /** Returns the formula that reads this operand as input number {@code ordinal}. */
  public Formula asInput(int ordinal) {
    return switch (form) {
      case TENSOR -> new Formula.TensorInput(ordinal);
      case NUMBER, INT64 -> new Formula.NumberInput(ordinal, numberType());
      case SETTING -> new Formula.ValueInput(ordinal);
    };
  }

  /** Evaluates a foldable operand. {@code weak} applies to arrays, since numbers always are. */
  public Formula asConstant(boolean weak) {
    Object value = expression.eval(null);
    if (value == null) {
      return new Formula.Null();
    }
    InternalRow row = new GenericInternalRow(new Object[] {value});
    try {
      return switch (form) {
        case TENSOR -> tensor(value, weak);
        case NUMBER, INT64 -> new Formula.NumberLiteral(numberType(), number(row, 0));
        case SETTING -> new Formula.ValueLiteral(setting(row, 0, expression.dataType()));
      };
    } catch (TensorException e) {
      if (lenient) {
        return new Formula.Null();
      }
      throw e.in(function);
    }
  }

  private Formula tensor(Object value, boolean weak) {
    HeapTensor tensor = HeapTensors.read(value, TensorReader.of(expression.dataType(), decimalsAs));
    return tensor == null ? new Formula.Null() : new Formula.TensorLiteral(tensor, weak);
  }

  private DType numberType() {
    return form == Form.INT64 ? DType.INT64 : SqlNumbers.dtype(expression.dataType());
  }

  /** Reads a number or a setting that is not NULL. */
  Object value(InternalRow row, int ordinal) {
    return form == Form.SETTING
        ? setting(row, ordinal, expression.dataType())
        : (Object) number(row, ordinal);
  }

  private long number(InternalRow row, int ordinal) {
    DataType type = expression.dataType();
    if (type instanceof StringType) {
      return Draws.digest(row.getUTF8String(ordinal).getBytes());
    }
    if (type instanceof BinaryType) {
      return Draws.digest(row.getBinary(ordinal));
    }
    return SqlNumbers.bits(row, ordinal, type);
  }

  private Object setting(SpecializedGetters values, int index, DataType type) {
    if (type instanceof StringType) {
      return values.getUTF8String(index).toString();
    }
    if (type instanceof BooleanType) {
      return values.getBoolean(index);
    }
    if (!(type instanceof ArrayType arrayType)) {
      long bits = SqlNumbers.bits(values, index, type);
      return SqlNumbers.isInteger(type) ? (Object) bits : (Object) Double.longBitsToDouble(bits);
    }
    ArrayData array = values.getArray(index);
    List<Object> elements = new ArrayList<>();
    for (int element = 0; element < array.numElements(); element++) {
      if (array.isNullAt(element)) {
        throw new TensorException(parameter + " holds NULL at index " + element);
      }
      elements.add(setting(array, element, arrayType.elementType()));
    }
    return List.copyOf(elements);
  }
}
