package io.sparktensor.kernels;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;
import org.jspecify.annotations.Nullable;

/**
 * A tensor expression, for running without Spark. Functions and their arguments are those of SQL:
 *
 * <pre>{@code
 * Expr.call("tensor_mean", Expr.column("image")).with("axes", List.of(0, 1))
 * }</pre>
 *
 * <p>An argument is another expression, a number, a boolean, a string, null, or nested lists of
 * numbers, which are weak as literal arrays are in SQL. Where SQL takes an array of tensors, pass a
 * list of expressions, and where it takes a struct of tensors, a map of them.
 */
public final class Expr {
  private final String name;
  private final boolean column;
  private final List<@Nullable Object> arguments;
  private final Map<String, @Nullable Object> namedArguments;

  private Expr(
      String name,
      boolean column,
      List<@Nullable Object> arguments,
      Map<String, @Nullable Object> namedArguments) {
    this.name = Objects.requireNonNull(name);
    this.column = column;
    this.arguments = Collections.unmodifiableList(arguments);
    this.namedArguments = Collections.unmodifiableMap(namedArguments);
  }

  /** Refers to an input by its name. */
  public static Expr column(String name) {
    return new Expr(name, true, List.of(), Map.of());
  }

  /** Calls a function by its SQL name. */
  public static Expr call(String function, @Nullable Object... arguments) {
    return new Expr(function, false, new ArrayList<>(Arrays.asList(arguments)), Map.of());
  }

  /** Returns this call with one more argument, passed by its parameter's name. */
  public Expr with(String parameter, @Nullable Object argument) {
    if (column) {
      throw new IllegalStateException("column " + name + " takes no arguments");
    }
    Map<String, @Nullable Object> named = new LinkedHashMap<>(namedArguments);
    named.put(parameter, argument);
    return new Expr(name, false, arguments, named);
  }

  /** Tells whether this is a column rather than a call. */
  public boolean isColumn() {
    return column;
  }

  /** Returns the column's or the function's name. */
  public String name() {
    return name;
  }

  /** Returns the arguments passed by position. */
  public List<@Nullable Object> arguments() {
    return arguments;
  }

  /** Returns the arguments passed by name. */
  public Map<String, @Nullable Object> namedArguments() {
    return namedArguments;
  }

  @Override
  public String toString() {
    if (column) {
      return name;
    }
    StringJoiner text = new StringJoiner(", ", name + "(", ")");
    arguments.forEach(argument -> text.add(String.valueOf(argument)));
    namedArguments.forEach((parameter, argument) -> text.add(parameter + " => " + argument));
    return text.toString();
  }
}
