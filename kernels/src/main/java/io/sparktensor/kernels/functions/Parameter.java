package io.sparktensor.kernels.functions;

import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * One parameter of a function.
 *
 * @param <T> what the operation receives
 */
public final class Parameter<T> {
  /** What an argument may be. */
  public enum Kind {
    /** A tensor, a call that gives one, a weak number or boolean, or nested arrays of numbers. */
    TENSOR,
    /** An array of tensors, which the operation receives as a list. */
    TENSORS,
    /** One tensor, or a struct of them whose fields keep their names. */
    NAMED_TENSORS,
    /** A constant: the path of a model's file, or its bytes. */
    MODEL,
    /** Binary, fed as a uint8 vector. */
    BYTES,
    /** Any number or a boolean, fed as a number. */
    NUMBER,
    /** An integer, fed as a number. */
    SEED,
    /** An integer, or text or binary as {@link Draws#digest}; fed as an int64 number. */
    KEY,
    /** Any value that SQL can sort by. Only aggregates take one. */
    ORDER,
    /** A setting: one integer. */
    INTEGER,
    /** A setting: one integer or an array of them. */
    INTEGERS,
    /** A setting: one integer, or an array of arrays of them. */
    PAIRS,
    /** A setting: one number or an array of them, as doubles. */
    REALS,
    /** A setting: true or false. */
    BOOLEAN,
    /** A setting: text. */
    STRING;

    /** Tells whether one argument may be several tensors. */
    public boolean isSequence() {
      return this == TENSORS || this == NAMED_TENSORS;
    }

    public boolean isSetting() {
      return compareTo(INTEGER) >= 0;
    }
  }

  private final String name;
  private final Kind kind;
  private final Function<Object, T> reader;
  private final boolean optional;
  private final @Nullable Object defaultValue;

  /**
   * Declares a required parameter. {@code reader} checks an argument on its own and converts it.
   */
  Parameter(String name, Kind kind, Function<Object, T> reader) {
    this(name, kind, reader, false, null);
  }

  private Parameter(
      String name,
      Kind kind,
      Function<Object, T> reader,
      boolean optional,
      @Nullable Object defaultValue) {
    this.name = name;
    this.kind = kind;
    this.reader = reader;
    this.optional = optional;
    this.defaultValue = defaultValue;
  }

  /** Returns this parameter with a default: a Long, Double, Boolean, String or List of numbers. */
  Parameter<T> or(Object value) {
    return new Parameter<>(name, kind, reader, true, value);
  }

  /** Returns this parameter as one that may be left out, which the operation interprets. */
  Parameter<T> orAbsent() {
    return new Parameter<>(name, kind, reader, true, null);
  }

  public String name() {
    return name;
  }

  /** Returns the other name that a call may use: {@code axis} and {@code axes} are one. */
  public @Nullable String alias() {
    return switch (name) {
      case "axis" -> "axes";
      case "axes" -> "axis";
      default -> null;
    };
  }

  public Kind kind() {
    return kind;
  }

  public boolean isOptional() {
    return optional;
  }

  public @Nullable Object defaultValue() {
    return defaultValue;
  }

  /** Checks and converts a setting's value, or an {@link Operand} for the other kinds. */
  public T read(Object argument) {
    return reader.apply(argument);
  }
}
