package io.sparktensor.spark.results;

import static java.util.stream.Collectors.joining;

import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.results.reference.PlainNumbers;
import io.sparktensor.spark.results.reference.Reference;
import java.lang.reflect.Array;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;

/** A function with arguments by name, in the Java types that {@link Reference#call} takes. */
record Call(String function, Map<String, Object> arguments) {
  /** Stands for the result of the chain so far. */
  static final Object PREVIOUS = new Object();

  private static final Map<Class<?>, String> SQL_TYPES =
      Map.of(
          Boolean.class, "boolean",
          Integer.class, "int",
          Long.class, "bigint",
          Double.class, "double",
          String.class, "string",
          int[].class, "array<int>",
          long[].class, "array<bigint>",
          double[].class, "array<double>",
          int[][].class, "array<array<int>>",
          NaiveTensor.class, NaiveTensor.SQL_TYPE.sql());

  /** A call whose first argument is the result so far. */
  static Call of(String function) {
    return new Call(function, new LinkedHashMap<>())
        .with(Reference.parameters(function).get(0), PREVIOUS);
  }

  Call with(String parameter, Object value) {
    arguments.put(parameter, value);
    return this;
  }

  /** Gives the argument in about half of the chains. */
  Call maybe(Dice dice, String parameter, Object value) {
    return dice.gives(parameter) ? with(parameter, value) : this;
  }

  /** Gives one axis, several or none. */
  Call someAxes(Dice dice, NaiveTensor t) {
    return switch (dice.form("axes", 6)) {
      case 0 -> this;
      case 1, 2 -> with("axes", dice.axis(t.rank()));
      default -> with("axes", dice.axes(t.rank(), dice.axisCount(t.rank())));
    };
  }

  /** Makes {@code other} the argument {@code a} or {@code b}, and the result so far the other. */
  Call eitherSide(Dice dice, Object other) {
    return dice.gives("a")
        ? with("a", other).with("b", PREVIOUS)
        : with("a", PREVIOUS).with("b", other);
  }

  /** What the reference gives, if the result so far is {@code previous}. */
  Object answer(Object previous) {
    Map<String, Object> values = new HashMap<>(arguments);
    values.replaceAll((name, argument) -> resolve(argument, previous));
    return Reference.call(function, values);
  }

  private static Object resolve(Object argument, Object previous) {
    if (argument instanceof List<?> tensors) {
      return tensors.stream().map(tensor -> resolve(tensor, previous)).toList();
    }
    return argument == PREVIOUS ? previous : argument;
  }

  static DataType type(Object value) {
    return DataType.fromDDL(SQL_TYPES.get(value.getClass()));
  }

  /** The value as a Row holds it. */
  static Object cell(Object value) {
    return value instanceof NaiveTensor tensor ? tensor.toRow() : value;
  }

  static String literal(Object value) {
    if (value instanceof PlainNumbers plain) {
      return plain.values().stream().map(Object::toString).collect(joining(", ", "array(", ")"));
    }
    if (value.getClass().isArray()) {
      return Array.getLength(value) == 0
          ? "CAST(array() AS " + SQL_TYPES.get(value.getClass()) + ")"
          : IntStream.range(0, Array.getLength(value))
              .mapToObj(i -> literal(Array.get(value, i)))
              .collect(joining(", ", "array(", ")"));
    }
    if (value instanceof Double number) {
      return Double.isFinite(number) ? number + "D" : "double('" + number + "')";
    }
    return value instanceof String ? "'" + value + "'" : value + (value instanceof Long ? "L" : "");
  }
}
