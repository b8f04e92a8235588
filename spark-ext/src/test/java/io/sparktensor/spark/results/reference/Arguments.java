package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.stream.LongStream;

/**
 * A call's arguments by name. Each is a NaiveTensor, PlainNumbers, a boxed number, a Boolean, a
 * String, a List of tensors, or a Java array (of bytes for a binary) that stands for the SQL array
 * of that type.
 */
record Arguments(Map<String, Object> values) {
  boolean has(String name) {
    return values.containsKey(name);
  }

  Object get(String name) {
    return Objects.requireNonNull(values.get(name), name);
  }

  NaiveTensor tensor(String name) {
    return Conversions.tensor(get(name));
  }

  long integer(String name, long absent) {
    return has(name) ? ((Number) get(name)).longValue() : absent;
  }

  double real(String name, double absent) {
    return has(name) ? ((Number) get(name)).doubleValue() : absent;
  }

  double[] reals(String name) {
    return tensor(name).elements().stream().mapToDouble(Element::low).toArray();
  }

  boolean flag(String name) {
    return has(name) && (Boolean) get(name);
  }

  String text(String name, String absent) {
    return has(name) ? (String) get(name) : absent;
  }

  /** One integer, or arrays of them, flattened. */
  long[] integers(String name) {
    return tensor(name).elements().stream().mapToLong(Element::bits).toArray();
  }

  int[] sizes(String name) {
    return Arrays.stream(integers(name)).mapToInt(Math::toIntExact).toArray();
  }

  /** Distinct axes counted from 0; the first {@code absent} axes if the argument is left out. */
  int[] axes(String name, int rank, int absent) {
    long[] written = has(name) ? integers(name) : LongStream.range(0, absent).toArray();
    int[] axes = Arrays.stream(written).mapToInt(axis -> axis(axis, rank)).toArray();
    Refusal.unless(Arrays.stream(axes).distinct().count() == axes.length, "an axis is repeated");
    return axes;
  }

  static int axis(long written, int rank) {
    Undecided.unless(rank > 0 || written < -1 || written > 0, "NumPy sometimes allows this axis");
    Refusal.unless(-rank <= written && written < rank, "an axis is out of range");
    return Math.floorMod(written, rank);
  }

  static DType dtype(String name) {
    Refusal.unless(
        Arrays.stream(DType.values()).anyMatch(dtype -> dtype.toString().equals(name)),
        "the dtype is unknown");
    return DType.of(name);
  }
}
