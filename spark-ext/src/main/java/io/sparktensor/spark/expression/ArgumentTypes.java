package io.sparktensor.spark.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.FileStructReader;
import io.sparktensor.spark.row.input.SqlNumbers;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.RowOrdering;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.StringType;
import org.apache.spark.sql.types.StructType;

/** The SQL types that each kind of parameter takes. An untyped NULL suits them all. */
final class ArgumentTypes {
  private ArgumentTypes() {}

  static void check(Parameter<?> parameter, DataType type) {
    if (!(type instanceof NullType) && !accepts(parameter.kind(), type)) {
      throw new TensorException(
          "%s must be %s, but is %s%s"
              .formatted(
                  parameter.name(), expected(parameter.kind()), type.sql(), hint(parameter, type)));
    }
  }

  private static boolean accepts(Parameter.Kind kind, DataType type) {
    return switch (kind) {
      case TENSOR -> TensorSchema.isReadable(type) || isNumbers(type);
      case TENSORS ->
          type instanceof ArrayType array
              && (array.elementType() instanceof NullType
                  || (accepts(Parameter.Kind.TENSOR, array.elementType())
                      && !SqlNumbers.isNumber(array.elementType())));
      case NAMED_TENSORS ->
          accepts(Parameter.Kind.TENSOR, type)
              || (type instanceof StructType struct
                  && Arrays.stream(struct.fields())
                      .allMatch(field -> accepts(Parameter.Kind.TENSOR, field.dataType())));
      case MODEL -> type instanceof StringType || type instanceof BinaryType;
      case REALS ->
          SqlNumbers.isNumber(type instanceof ArrayType array ? array.elementType() : type);
      case BYTES -> type instanceof BinaryType || FileStructReader.accepts(type);
      case NUMBER -> SqlNumbers.isNumber(type);
      case SEED, INTEGER -> SqlNumbers.isInteger(type);
      case KEY ->
          SqlNumbers.isInteger(type) || type instanceof StringType || type instanceof BinaryType;
      case INTEGERS -> SqlNumbers.isInteger(type) || isIntegers(type, 1);
      case PAIRS -> SqlNumbers.isInteger(type) || isIntegers(type, 2);
      case ORDER -> RowOrdering.isOrderable(type);
      case BOOLEAN -> type instanceof BooleanType;
      case STRING -> type instanceof StringType;
    };
  }

  private static String expected(Parameter.Kind kind) {
    return switch (kind) {
      case TENSOR ->
          "a tensor (STRUCT<dtype: STRING, shape: ARRAY<INT>, data: BINARY>), a number or an array of numbers";
      case TENSORS -> "an array of tensors";
      case NAMED_TENSORS -> "a tensor, or a struct of tensors";
      case MODEL -> "a path, or a file's bytes as BINARY";
      case REALS -> "a number or an array of numbers";
      case BYTES -> "BINARY";
      case NUMBER -> "a number";
      case SEED, INTEGER -> "an integer";
      case KEY -> "an integer, a string or BINARY";
      case INTEGERS -> "an integer or an array of integers";
      case PAIRS -> "an integer or an array of pairs, such as array(array(1, 2))";
      case ORDER -> "a value that SQL can sort by";
      case BOOLEAN -> "true or false";
      case STRING -> "a string";
    };
  }

  private static String hint(Parameter<?> parameter, DataType type) {
    boolean rawBytes = parameter.kind() == Parameter.Kind.TENSOR && type instanceof BinaryType;
    return rawBytes ? "; use tensor_from_bytes, tensor_decode_image or tensor_decode_npy" : "";
  }

  // The elements of array() have no type.
  private static boolean isNumbers(DataType type) {
    return type instanceof ArrayType array
        ? isNumbers(array.elementType())
        : type instanceof NullType || SqlNumbers.isNumber(type);
  }

  private static boolean isIntegers(DataType type, int depth) {
    if (type instanceof NullType) {
      return true;
    }
    return depth == 0
        ? SqlNumbers.isInteger(type)
        : type instanceof ArrayType array && isIntegers(array.elementType(), depth - 1);
  }
}
