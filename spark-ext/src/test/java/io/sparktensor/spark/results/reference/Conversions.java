package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;

/** Between SQL values and tensors. A tensor stands in for the SQL array or number it becomes. */
final class Conversions {
  private static final Map<Class<?>, DType> DTYPES =
      Map.of(
          Boolean.class, DType.BOOL,
          boolean.class, DType.BOOL,
          Integer.class, DType.INT32,
          int.class, DType.INT32,
          Long.class, DType.INT64,
          long.class, DType.INT64);

  private static final Map<String, DType> SQL_TYPES =
      Map.of(
          "boolean", DType.BOOL,
          "tinyint", DType.INT8,
          "smallint", DType.INT16,
          "int", DType.INT32,
          "bigint", DType.INT64,
          "float", DType.FLOAT32,
          "double", DType.FLOAT64);

  private Conversions() {}

  static NaiveTensor tensor(Object value) {
    if (value instanceof NaiveTensor tensor) {
      return tensor;
    }
    if (value instanceof PlainNumbers plain) {
      List<Element> elements = plain.values().stream().map(Conversions::element).toList();
      return NaiveTensor.of(elements.get(0).dtype(), new int[] {elements.size()}, elements);
    }
    if (!value.getClass().isArray()) {
      return new NaiveTensor(element(value).dtype(), new int[0], index -> element(value));
    }
    List<NaiveTensor> parts =
        IntStream.range(0, Array.getLength(value))
            .mapToObj(i -> tensor(Array.get(value, i)))
            .toList();
    if (parts.isEmpty()) {
      Class<?> type = value.getClass().getComponentType();
      DType dtype = DTYPES.getOrDefault(type.isArray() ? int.class : type, DType.FLOAT64);
      return NaiveTensor.of(dtype, new int[] {0}, List.of());
    }
    return NaiveTensor.of(
        parts.get(0).dtype(),
        IntStream.concat(IntStream.of(parts.size()), Arrays.stream(parts.get(0).shape())).toArray(),
        parts.stream().flatMap(part -> part.elements().stream()).toList());
  }

  private static Element element(Object value) {
    if (value instanceof Boolean truth) {
      return Element.ofTruth(truth);
    }
    DType dtype = DTYPES.getOrDefault(value.getClass(), DType.FLOAT64);
    return dtype.isFloat()
        ? Element.ofFloat(dtype, ((Number) value).doubleValue())
        : Element.ofBits(dtype, ((Number) value).longValue());
  }

  static NaiveTensor fromValues(Arguments arguments) {
    NaiveTensor values = arguments.tensor("values");
    NaiveTensor result =
        values.cast(Arguments.dtype(arguments.text("dtype", values.dtype().toString())));
    // A lone integer is weak, and numpy.array refuses a Python integer that its dtype cannot hold.
    if (values.rank() == 0
        && !values.dtype().isFloat()
        && !result.dtype().isFloat()
        && result.dtype() != DType.BOOL) {
      Refusal.unless(values.get().whole().equals(result.get().whole()), "the dtype cannot hold it");
    }
    return result;
  }

  static NaiveTensor fromBytes(Arguments arguments) {
    DType dtype = Arguments.dtype(arguments.text("dtype", ""));
    byte[] data = (byte[]) arguments.get("data");
    int[] shape = arguments.sizes("shape");
    return isColumnMajor(arguments)
        ? Movements.reverseAxes(NaiveTensor.ofBytes(dtype, Movements.reversed(shape), data))
        : NaiveTensor.ofBytes(dtype, shape, data);
  }

  static byte[] toBytes(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    return (isColumnMajor(arguments) ? Movements.reverseAxes(t) : t).toBytes();
  }

  static NaiveTensor toArray(Arguments arguments) {
    NaiveTensor t = inSqlType(arguments);
    long ndim = arguments.integer("ndim", 1);
    if (ndim == 1) {
      return NaiveTensor.of(t.dtype(), new int[] {t.count()}, t.elements());
    }
    Refusal.unless(ndim == t.rank(), "the rank is not ndim");
    Undecided.unless(t.count() > 0, "empty nested arrays do not keep their shape");
    return t;
  }

  static NaiveTensor item(Arguments arguments) {
    NaiveTensor t = inSqlType(arguments);
    Refusal.unless(t.count() == 1, "there is not exactly one element");
    return NaiveTensor.of(t.dtype(), new int[0], t.elements());
  }

  private static NaiveTensor inSqlType(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t").cast(SQL_TYPES.get(arguments.text("type", "double")));
    NaiveTensor source = arguments.tensor("t");
    if (t.dtype().isSignedInteger() && !source.dtype().isFloat()) {
      Refusal.unless(
          source.elements().stream()
              .map(Element::whole)
              .toList()
              .equals(t.elements().stream().map(Element::whole).toList()),
          "the SQL type cannot hold an integer");
    }
    // Spark may replace a NaN with its own.
    return new NaiveTensor(
        t.dtype(),
        t.shape(),
        index -> t.get(index).isNaN() ? Element.ofFloat(t.dtype(), Double.NaN) : t.get(index));
  }

  private static boolean isColumnMajor(Arguments arguments) {
    return arguments.text("order", "C").equals("F");
  }
}
