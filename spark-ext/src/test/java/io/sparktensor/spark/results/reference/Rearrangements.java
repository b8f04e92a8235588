package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.util.Arrays;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The functions that add or drop axes, join tensors, or gather elements by index. */
final class Rearrangements {
  private Rearrangements() {}

  static NaiveTensor squeeze(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    List<Integer> axes = boxed(arguments.axes("axes", t.rank(), t.rank()));
    Refusal.unless(
        !arguments.has("axes") || axes.stream().allMatch(axis -> t.size(axis) == 1),
        "an axis is not of size 1");
    int[] shape =
        IntStream.range(0, t.rank())
            .filter(axis -> t.size(axis) != 1 || !axes.contains(axis))
            .map(t::size)
            .toArray();
    return t.reshape(shape);
  }

  static NaiveTensor unsqueeze(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    int rank = t.rank() + arguments.integers("axes").length;
    List<Integer> axes = boxed(arguments.axes("axes", rank, 0));
    Iterator<Integer> sizes = boxed(t.shape()).iterator();
    int[] shape = IntStream.range(0, rank).map(k -> axes.contains(k) ? 1 : sizes.next()).toArray();
    return t.reshape(shape);
  }

  static NaiveTensor concat(Arguments arguments) {
    List<NaiveTensor> parts =
        ((List<?>) arguments.get("tensors")).stream().map(Conversions::tensor).toList();
    DType dtype = Promotion.of(parts.toArray());
    int[] shape = parts.get(0).shape();
    int axis = Arguments.axis(arguments.integer("axis", 0), shape.length);
    for (NaiveTensor part : parts) {
      Refusal.unless(
          part.rank() == shape.length
              && IntStream.range(0, shape.length)
                  .allMatch(k -> k == axis || part.size(k) == shape[k]),
          "the shapes differ off the axis");
    }
    shape[axis] = parts.stream().mapToInt(part -> part.size(axis)).sum();
    return new NaiveTensor(
        dtype,
        shape,
        index -> {
          int[] source = index.clone();
          int part = 0;
          while (source[axis] >= parts.get(part).size(axis)) {
            source[axis] -= parts.get(part++).size(axis);
          }
          return parts.get(part).get(source).cast(dtype);
        });
  }

  static NaiveTensor stack(Arguments arguments) {
    List<NaiveTensor> parts =
        ((List<?>) arguments.get("tensors")).stream().map(Conversions::tensor).toList();
    DType dtype = Promotion.of(parts.toArray());
    int[] shape = parts.get(0).shape();
    Refusal.unless(
        parts.stream().allMatch(part -> Arrays.equals(part.shape(), shape)), "the shapes differ");
    int axis = Arguments.axis(arguments.integer("axis", 0), shape.length + 1);
    return new NaiveTensor(
        dtype,
        spliced(shape, axis, axis, parts.size()),
        index -> parts.get(index[axis]).get(spliced(index, axis, axis + 1)).cast(dtype));
  }

  static NaiveTensor roll(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    int axis = Arguments.axis(arguments.integer("axis", 0), t.rank());
    return Lanes.map(
        t,
        axis,
        t.dtype(),
        t.size(axis),
        xs -> {
          Collections.rotate(xs, (int) (arguments.integer("shift", 0) % xs.size()));
          return xs;
        });
  }

  static NaiveTensor repeat(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    int axis = Arguments.axis(arguments.integer("axis", 0), t.rank());
    int count = arguments.sizes("count")[0];
    Refusal.unless(count >= 0, "the count is negative");
    return Lanes.map(
        t,
        axis,
        t.dtype(),
        t.size(axis) * count,
        xs -> xs.stream().flatMap(x -> Collections.nCopies(count, x).stream()).toList());
  }

  static NaiveTensor broadcastTo(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    int[] shape = arguments.sizes("shape");
    Refusal.unless(
        Arrays.equals(Broadcast.shape(List.of(t.shape(), shape)), shape), "the shape is too small");
    return new NaiveTensor(t.dtype(), shape, index -> Broadcast.get(t, index));
  }

  static NaiveTensor takeAlongAxis(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    NaiveTensor indices = arguments.tensor("indices");
    int axis = Arguments.axis(arguments.integer("axis", 0), t.rank());
    Refusal.unless(
        indices.dtype().isSignedInteger() || indices.dtype().isUnsignedInteger(),
        "the indices are no integers");
    Refusal.unless(indices.rank() == t.rank(), "the ranks differ");
    int size = t.size(axis);
    return new NaiveTensor(
        t.dtype(),
        Broadcast.shape(List.of(spliced(t.shape(), axis, axis + 1, 1), indices.shape())),
        index -> {
          Element i = Broadcast.get(indices, index);
          Refusal.unless(-size <= i.low() && i.low() < size, "an index is out of range");
          return Broadcast.get(t, spliced(index, axis, axis + 1, Math.floorMod(i.bits(), size)));
        });
  }

  static NaiveTensor take(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    NaiveTensor indices = arguments.tensor("indices");
    int axis = Arguments.axis(arguments.integer("axis", 0), t.rank());
    Refusal.unless(!indices.dtype().isFloat(), "the indices are floats");
    int size = t.size(axis);
    if (!indices.elements().stream().allMatch(i -> -size <= i.low() && i.low() < size)) {
      Undecided.unless(
          IntStream.range(0, t.rank()).allMatch(k -> k == axis || t.size(k) > 0),
          "NumPy checks only some indices that select nothing");
      Refusal.unless(false, "an index is out of range");
    }
    int end = axis + indices.rank();
    return new NaiveTensor(
        t.dtype(),
        spliced(t.shape(), axis, axis + 1, indices.shape()),
        index -> {
          long written = indices.get(Arrays.copyOfRange(index, axis, end)).bits();
          return t.get(spliced(index, axis, end, Math.floorMod(written, size)));
        });
  }

  /** {@code sliding_window_view}, of which every {@code step}th window is kept. */
  static NaiveTensor windows(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    int[] axes = arguments.axes("axes", t.rank(), t.rank());
    int[] sizes = arguments.sizes("size");
    Undecided.unless(
        arguments.has("axes") || sizes.length >= t.rank(), "NumPy has no leading axes");
    Refusal.unless(sizes.length == axes.length, "not one size for each axis");
    int[] steps = steps(arguments, axes.length);
    int[] counts = t.shape();
    for (int k = 0; k < axes.length; k++) {
      Refusal.unless(steps[k] > 0, "a step is not positive");
      Refusal.unless(sizes[k] <= t.size(axes[k]), "a window is longer than its axis");
      counts[axes[k]] = (t.size(axes[k]) - sizes[k]) / steps[k] + 1;
    }
    return new NaiveTensor(
        t.dtype(),
        spliced(counts, t.rank(), t.rank(), sizes),
        index -> {
          int[] source = Arrays.copyOf(index, t.rank());
          for (int k = 0; k < axes.length; k++) {
            source[axes[k]] = index[axes[k]] * steps[k] + index[t.rank() + k];
          }
          return t.get(source);
        });
  }

  private static int[] steps(Arguments arguments, int count) {
    if (!arguments.has("step") || arguments.get("step") instanceof Number) {
      return IntStream.range(0, count).map(k -> (int) arguments.integer("step", 1)).toArray();
    }
    Refusal.unless(arguments.sizes("step").length == count, "not one step for each axis");
    return arguments.sizes("step");
  }

  /** A copy of {@code values} with {@code middle} in place of those from start to before end. */
  static int[] spliced(int[] values, int start, int end, int... middle) {
    return Stream.of(
            Arrays.stream(values, 0, start),
            Arrays.stream(middle),
            Arrays.stream(values, end, values.length))
        .flatMapToInt(part -> part)
        .toArray();
  }

  private static List<Integer> boxed(int[] values) {
    return Arrays.stream(values).boxed().toList();
  }
}
