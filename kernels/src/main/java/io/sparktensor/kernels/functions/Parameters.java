package io.sparktensor.kernels.functions;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Parameter.Kind;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ops.Axes;
import io.sparktensor.kernels.ops.Operand;
import io.sparktensor.kernels.ops.WeakNumber;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.function.Consumer;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/** The kinds of parameter, and those that many functions share. */
final class Parameters {
  static final Parameter<Node> T =
      new Parameter<>("t", Kind.TENSOR, value -> ((Operand) value).tensor());
  static final Parameter<Node> DATA =
      new Parameter<>("data", Kind.BYTES, value -> ((Operand) value).tensor());
  static final Parameter<Operand> A = operand("a");
  static final Parameter<Operand> B = operand("b");
  static final Parameter<Axes> AXES =
      new Parameter<>("axes", Kind.INTEGERS, value -> Axes.of(integers("axes", value))).orAbsent();
  static final Parameter<Axes> IMAGE_AXES = AXES.or(List.of(0L, 1L));
  static final Parameter<Long> AXIS = integer("axis", axis -> Axes.of(axis));
  static final Parameter<Long> FIRST_AXIS = AXIS.or(0L);
  static final Parameter<Long> LAST_AXIS = AXIS.or(-1L);
  static final Parameter<Boolean> SKIP_NAN = flag("skip_nan", false);
  static final Parameter<DType> DTYPE = text("dtype", DType::of);
  static final Parameter<Shape> SHAPE =
      new Parameter<>("shape", Kind.INTEGERS, value -> Shape.ofLongs(integers("shape", value)));

  /** Lengths for some axes, where -1 keeps one as it is. */
  static final Parameter<long[]> LENGTHS = integers("shape", Parameters::checkLengths);

  static final Parameter<WeakNumber> VALUE = number("value", Kind.NUMBER, value -> {}).or(0L);
  static final Parameter<WeakNumber> KEY = whole("key", Kind.KEY);
  static final Parameter<WeakNumber> SEED = whole("seed", Kind.SEED).or(0L);

  /** One number, or an array of them. */
  @SuppressWarnings("ArrayRecordComponent") // never compared
  record Reals(double[] values, boolean isArray) {}

  private Parameters() {}

  static Parameter<Operand> operand(String name) {
    return new Parameter<>(name, Kind.TENSOR, Operand.class::cast);
  }

  static Parameter<WeakNumber> number(String name, Kind kind, Consumer<WeakNumber> check) {
    return checked(name, kind, value -> as(WeakNumber.class, name, "a number", value), check);
  }

  private static Parameter<WeakNumber> whole(String name, Kind kind) {
    return number(
        name,
        kind,
        number -> {
          if (number.dtype().isFloat()) {
            throw new TensorException(name + " must be an integer, not " + number.dtype());
          }
        });
  }

  static Parameter<Boolean> flag(String name, boolean byDefault) {
    return new Parameter<>(
            name, Kind.BOOLEAN, value -> as(Boolean.class, name, "true or false", value))
        .or(byDefault);
  }

  static Parameter<Long> integer(String name, Consumer<Long> check) {
    return checked(name, Kind.INTEGER, value -> as(Long.class, name, "an integer", value), check);
  }

  static Parameter<Long> integer(String name, long least, long most) {
    return integer(
        name,
        value -> {
          if (value < least || value > most) {
            String range = most == Long.MAX_VALUE ? least + " or more" : least + " to " + most;
            throw new TensorException("%s is %s; use %s".formatted(name, value, range));
          }
        });
  }

  static Parameter<long[]> integers(String name, Consumer<long[]> check) {
    return checked(name, Kind.INTEGERS, value -> integers(name, value), check);
  }

  static long[] integers(String name, Object value) {
    List<?> entries = value instanceof List<?> list ? list : List.of(value);
    if (entries.size() > Shape.MAX_RANK) {
      throw new TensorException(
          "%s has %s entries; a tensor has at most %s axes"
              .formatted(name, entries.size(), Shape.MAX_RANK));
    }
    long[] integers = new long[entries.size()];
    Arrays.setAll(
        integers, i -> as(Long.class, name, "an integer or an array of them", entries.get(i)));
    return integers;
  }

  /** The check sees one number as an array of one. */
  static Parameter<Reals> reals(String name, Consumer<double[]> check) {
    return checked(
        name,
        Kind.REALS,
        value -> {
          List<?> entries = value instanceof List<?> list ? list : List.of(value);
          double[] numbers = new double[entries.size()];
          Arrays.setAll(
              numbers,
              i ->
                  as(Number.class, name, "a number or an array of them", entries.get(i))
                      .doubleValue());
          return new Reals(numbers, value instanceof List);
        },
        reals -> check.accept(reals.values()));
  }

  static <V> Parameter<V> text(String name, Function<String, V> reader) {
    return new Parameter<>(
        name, Kind.STRING, value -> reader.apply(as(String.class, name, "text", value)));
  }

  /** Declares a parameter that names one of an enum's constants, in any case. */
  static <E extends Enum<E>> Parameter<E> choice(String name, Class<E> type) {
    return text(
        name,
        written -> {
          for (E choice : type.getEnumConstants()) {
            if (choice.name().equalsIgnoreCase(written)) {
              return choice;
            }
          }
          throw new TensorException(
              "unknown %s '%s'; use one of %s"
                  .formatted(
                      name,
                      written,
                      Arrays.toString(type.getEnumConstants()).toLowerCase(Locale.ROOT)));
        });
  }

  private static void checkLengths(long[] lengths) {
    if (Arrays.stream(lengths).anyMatch(length -> length < -1)) {
      throw new TensorException(
          "shape "
              + Arrays.toString(lengths)
              + " has a negative length; only -1, which keeps an axis, is allowed");
    }
    Shape.ofLongs(Arrays.stream(lengths).map(Math::abs).toArray());
  }

  private static <V> Parameter<V> checked(
      String name, Kind kind, Function<Object, V> reader, Consumer<V> check) {
    return new Parameter<>(
        name,
        kind,
        argument -> {
          V value = reader.apply(argument);
          check.accept(value);
          return value;
        });
  }

  private static <V> V as(Class<V> type, String name, String expected, @Nullable Object value) {
    if (value == null || !type.isInstance(value)) {
      throw new TensorException(
          "%s must be %s, not %s"
              .formatted(name, expected, value instanceof Operand ? "a tensor" : value));
    }
    return type.cast(value);
  }
}
