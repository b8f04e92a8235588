package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.Arrays;
import java.util.Map;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The functions that subtract or pack neighbours along an axis. */
final class Neighbours {
  private Neighbours() {}

  static NaiveTensor diff(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    long n = arguments.integer("n", 1);
    Refusal.unless(n >= 0, "n is negative");
    for (; n > 0; n--) {
      int axis = Arguments.axis(arguments.integer("axis", -1), t.rank());
      int length = Math.max(t.size(axis) - 1, 0);
      t =
          call(
              t.dtype() == DType.BOOL ? "tensor_ne" : "tensor_sub",
              picked(t, axis, length, i -> i + 1),
              picked(t, axis, length, i -> i));
    }
    return t;
  }

  static NaiveTensor gradient(Arguments arguments) {
    NaiveTensor given = arguments.tensor("t");
    Refusal.unless(given.dtype() != DType.BOOL, "bools cannot be subtracted");
    NaiveTensor t = given.cast(Promotion.ofMean(given.dtype()));
    int axis = Arguments.axis(arguments.integer("axis", 0), t.rank());
    int length = t.size(axis);
    Refusal.unless(length >= 2, "the axis is too short");
    return call(
        "tensor_div",
        call(
            "tensor_sub",
            picked(t, axis, length, i -> i == length - 1 ? i : i + 1),
            picked(t, axis, length, i -> i == 0 ? i : i - 1)),
        new NaiveTensor(
            t.dtype(),
            t.shape(),
            index ->
                Element.nearest(t.dtype(), index[axis] == 0 || index[axis] == length - 1 ? 1 : 2)));
  }

  private static NaiveTensor picked(NaiveTensor t, int axis, int length, IntUnaryOperator source) {
    return Lanes.map(
        t,
        axis,
        t.dtype(),
        length,
        xs -> IntStream.range(0, length).map(source).mapToObj(xs::get).toList());
  }

  private static NaiveTensor call(String function, NaiveTensor a, NaiveTensor b) {
    return (NaiveTensor) Reference.call(function, Map.of("a", a, "b", b));
  }

  static NaiveTensor packBits(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    Refusal.unless(!t.dtype().isFloat(), "floats cannot be packed");
    int axis = Arguments.axis(arguments.integer("axis", -1), t.rank());
    int[] bytes = new int[(t.size(axis) + 7) / 8];
    return Lanes.map(
        t,
        axis,
        DType.UINT8,
        bytes.length,
        xs -> {
          Arrays.fill(bytes, 0);
          for (int i = 0; i < xs.size(); i++) {
            bytes[i / 8] += xs.get(i).bits() == 0 ? 0 : 128 >> (i % 8);
          }
          return Arrays.stream(bytes).mapToObj(bits -> Element.ofBits(DType.UINT8, bits)).toList();
        });
  }

  static NaiveTensor unpackBits(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    Refusal.unless(t.dtype() == DType.UINT8, "only bytes can be unpacked");
    int axis = Arguments.axis(arguments.integer("axis", -1), t.rank());
    return Lanes.map(
        t,
        axis,
        DType.UINT8,
        8 * t.size(axis),
        xs ->
            xs.stream()
                .flatMap(
                    x ->
                        Stream.of(128, 64, 32, 16, 8, 4, 2, 1)
                            .map(worth -> Element.ofBits(DType.UINT8, x.bits() / worth % 2)))
                .toList());
  }
}
