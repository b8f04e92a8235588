package io.sparktensor.spark.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.kernels.functions.SqlElement;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.SqlNumbers;
import java.util.Map;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.Literal;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructType;

/** The SQL type that a call gives. */
final class ResultTypes {
  private static final DataType COORDINATES =
      DataTypes.createArrayType(DataTypes.IntegerType, false);

  private ResultTypes() {}

  /** {@code arguments} are those that were given, by their parameters' names. */
  static DataType of(Declaration function, Map<String, Expression> arguments) {
    return switch (function.result()) {
      case TENSOR -> TensorSchema.TYPE;
      case BYTES -> DataTypes.BinaryType;
      case STRING -> DataTypes.StringType;
      case ITEM ->
          function.implementation() == Implementation.Builtin.RANDOM_UNIFORM
              ? DataTypes.DoubleType
              : element(function, arguments);
      case ARRAY -> arrays(function, arguments);
      case TOP ->
          new StructType().add("values", TensorSchema.TYPE).add("indices", TensorSchema.TYPE);
      case UNSTACKED -> DataTypes.createArrayType(TensorSchema.TYPE);
      case TILES ->
          DataTypes.createArrayType(
              new StructType().add("origin", COORDINATES).add("tile", TensorSchema.TYPE));
      case INDICES -> DataTypes.createArrayType(COORDINATES, false);
    };
  }

  private static DataType element(Declaration function, Map<String, Expression> arguments) {
    String name = literal(function, "type", arguments).toString();
    return SqlNumbers.sqlType(SqlElement.of(name).dtype());
  }

  private static DataType arrays(Declaration function, Map<String, Expression> arguments) {
    long depth = ((Number) literal(function, "ndim", arguments)).longValue();
    if (depth < 1 || depth > Shape.MAX_RANK) {
      throw new TensorException("ndim must be 1 to " + Shape.MAX_RANK + ", but is " + depth);
    }
    DataType type = element(function, arguments);
    for (long level = 0; level < depth; level++) {
      type = DataTypes.createArrayType(type, false);
    }
    return type;
  }

  private static Object literal(
      Declaration function, String name, Map<String, Expression> arguments) {
    Expression argument = arguments.get(name);
    Literal literal = argument == null ? null : Constants.literal(argument);
    if (argument != null && literal == null) {
      throw new TensorException(
          "%s decides the result's SQL type, so it must be a literal, but is %s"
              .formatted(name, argument.sql()));
    }
    Object value = literal == null ? null : literal.value();
    if (value != null) {
      return value;
    }
    // A NULL argument makes every result NULL, of the default type.
    return function.parameters().stream()
        .filter(parameter -> parameter.name().equals(name))
        .map(Parameter::defaultValue)
        .findAny()
        .orElseThrow();
  }
}
