package io.sparktensor.spark;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Declaration;
import io.sparktensor.kernels.functions.Parameter;
import io.sparktensor.spark.expression.ConstantColumns;
import io.sparktensor.spark.shim.Internals;
import java.lang.reflect.Array;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.apache.spark.sql.Column;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.sql.functions;
import org.jspecify.annotations.Nullable;
import scala.Option;

/**
 * Turns Java arguments into a call by the function's name, which Spark Connect can carry too. Spark
 * has no public way to name an argument of a {@link Column}, so each is put in its position here.
 */
final class Calls {
  private Calls() {}

  static Column call(String function, Object[] optional, Object... required) {
    Declaration declaration = Catalog.get(function);
    List<Parameter<?>> parameters = declaration.parameters();
    try {
      NavigableMap<Integer, Column> given = positions(parameters, required, optional);
      Column[] arguments = new Column[given.lastKey() + 1];
      for (int position = 0; position < arguments.length; position++) {
        Column argument = given.get(position);
        arguments[position] = argument != null ? argument : leftOut(parameters.get(position));
      }
      return declaration.fuses() && isClassic()
          ? StepColumn.of(function, List.of(arguments))
          : functions.call_function(function, arguments);
    } catch (TensorException e) {
      throw e.in(function);
    }
  }

  private static NavigableMap<Integer, Column> positions(
      List<Parameter<?>> parameters, Object[] required, Object @Nullable [] optional) {
    List<String> names = parameters.stream().map(Parameter::name).toList();
    List<String> aliases =
        parameters.stream()
            .map(each -> Objects.requireNonNullElse(each.alias(), each.name()))
            .toList();
    List<Object> arguments = new ArrayList<>(Arrays.asList(required));
    // Java passes a lone null, Integer[] or int[][] as the variable arguments themselves.
    if (optional == null
        || optional instanceof Number[]
        || optional.getClass().getComponentType().isArray()) {
      arguments.add(optional);
    } else {
      Collections.addAll(arguments, optional);
    }
    NavigableMap<Integer, Column> given = new TreeMap<>();
    boolean byName = false;
    for (Object argument : arguments) {
      if (argument instanceof TensorFunctions.Named named) {
        byName = true;
        int position = Math.max(names.indexOf(named.parameter), aliases.indexOf(named.parameter));
        if (position < 0) {
          throw new TensorException(
              "there is no parameter '%s'; use one of %s".formatted(named.parameter, names));
        }
        if (given.put(position, column(parameters.get(position), named.value)) != null) {
          String name = names.get(position);
          String also =
              name.equals(named.parameter)
                  ? ""
                  : "; " + named.parameter + " is another name for it";
          throw new TensorException(name + " is given twice" + also);
        }
      } else if (byName) {
        throw new TensorException("an argument without a name follows one with a name");
      } else if (given.size() == names.size()) {
        throw new TensorException(
            "%s arguments are too many for the parameters %s".formatted(arguments.size(), names));
      } else {
        given.put(given.size(), column(parameters.get(given.size()), argument));
      }
    }
    return given;
  }

  private static Column leftOut(Parameter<?> parameter) {
    if (!parameter.isOptional()) {
      throw new TensorException(parameter.name() + " is missing");
    }
    // NULL would make the result NULL, so an empty struct holds the place.
    return functions.struct(new Column[0]);
  }

  private static Column column(Parameter<?> parameter, @Nullable Object value) {
    boolean mayBeLarge =
        value instanceof byte[]
            ? parameter.kind() == Parameter.Kind.BYTES || parameter.kind() == Parameter.Kind.MODEL
            : parameter.kind() == Parameter.Kind.TENSOR && isNumbers(value);
    Column large = value != null && mayBeLarge && isClassic() ? ConstantColumns.of(value) : null;
    return large != null ? large : column(value);
  }

  private static boolean isNumbers(@Nullable Object value) {
    Class<?> type = value == null ? Object.class : value.getClass();
    while (type.isArray()) {
      type = type.getComponentType();
    }
    return type.isPrimitive() && type != byte.class && type != char.class;
  }

  private static boolean isClassic() {
    Option<SparkSession> active = SparkSession.getActiveSession();
    return (active.isDefined() ? active : SparkSession.getDefaultSession())
        .exists(Internals::isClassic);
  }

  private static Column column(@Nullable Object value) {
    if (value instanceof DType dtype) {
      return functions.lit(dtype.toString());
    }
    if (value instanceof Tensor tensor) {
      return TensorFunctions.tensor_from_bytes(tensor.toBytes(), tensor.dtype(), tensor.shape());
    }
    if (value instanceof List<?> list) {
      return column(list.toArray());
    }
    if (value instanceof Object[] elements) {
      List<Column> columns = Arrays.stream(elements).map(Calls::column).toList();
      return columns.stream().anyMatch(StepColumn.class::isInstance)
          ? StepColumn.array(columns)
          : functions.array(columns.toArray(Column[]::new));
    }
    boolean isPrimitiveArray = value != null && value.getClass().isArray();
    if (isPrimitiveArray && !(value instanceof byte[]) && Array.getLength(value) > 0) {
      return column(
          IntStream.range(0, Array.getLength(value)).mapToObj(i -> Array.get(value, i)).toArray());
    }
    return functions.lit(value);
  }
}
