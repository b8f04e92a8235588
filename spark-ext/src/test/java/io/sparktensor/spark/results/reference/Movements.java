package io.sparktensor.spark.results.reference;

import java.util.Arrays;
import java.util.Set;
import java.util.function.IntUnaryOperator;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The functions that only move elements. */
final class Movements {
  private static final int FILL = -1;

  private Movements() {}

  /** For each axis, the position that each position of the result reads, or {@link #FILL}. */
  private static final class Picks {
    private final NaiveTensor t;
    private final int[][] sources;

    Picks(NaiveTensor t) {
      this.t = t;
      sources =
          Arrays.stream(t.shape())
              .mapToObj(size -> IntStream.range(0, size).toArray())
              .toArray(int[][]::new);
    }

    void set(int axis, int size, IntUnaryOperator source) {
      sources[axis] = IntStream.range(0, size).map(source).toArray();
    }

    void resize(int axis, int size) {
      set(axis, size, i -> i < t.size(axis) ? i : FILL);
    }

    void flip(int axis) {
      set(axis, t.size(axis), i -> t.size(axis) - 1 - i);
    }

    NaiveTensor take() {
      return take(Element.ofBits(t.dtype(), 0));
    }

    NaiveTensor take(Element fill) {
      return new NaiveTensor(
          t.dtype(),
          Arrays.stream(sources).mapToInt(source -> source.length).toArray(),
          index -> {
            int[] source = IntStream.range(0, t.rank()).map(k -> sources[k][index[k]]).toArray();
            return Arrays.stream(source).anyMatch(i -> i == FILL) ? fill : t.get(source);
          });
    }
  }

  static NaiveTensor pad(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    String mode = arguments.text("mode", "constant");
    Refusal.unless(
        Set.of("constant", "edge", "reflect", "symmetric", "wrap").contains(mode), "unknown mode");
    int[] widths = arguments.sizes("widths");
    Refusal.unless(Arrays.stream(widths).allMatch(width -> width >= 0), "a width is negative");
    boolean oneWidth = arguments.get("widths") instanceof Number;
    int[] axes = arguments.axes("axes", t.rank(), oneWidth ? t.rank() : widths.length / 2);
    Refusal.unless(oneWidth || widths.length == 2 * axes.length, "not one pair for each axis");
    Picks picks = new Picks(t);
    for (int k = 0; k < axes.length; k++) {
      int size = t.size(axes[k]);
      int before = widths[oneWidth ? 0 : 2 * k];
      int after = widths[oneWidth ? 0 : 2 * k + 1];
      Refusal.unless(size > 0 || before + after == 0 || mode.equals("constant"), "empty axis");
      picks.set(axes[k], before + size + after, i -> padSource(mode, i - before, size));
    }
    return picks.take(fill(t, arguments));
  }

  static int padSource(String mode, int position, int size) {
    int i = position;
    while (i < 0 || i >= size) {
      switch (mode) {
        case "edge" -> i = i < 0 ? 0 : size - 1;
        case "wrap" -> i += i < 0 ? size : -size;
        case "symmetric" -> i = i < 0 ? -1 - i : 2 * size - 1 - i;
        case "reflect" -> i = size == 1 ? 0 : i < 0 ? -i : 2 * (size - 1) - i;
        default -> {
          return FILL;
        }
      }
    }
    return i;
  }

  static NaiveTensor padTo(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    int[] shape = arguments.sizes("shape");
    Refusal.unless(shape.length <= t.rank(), "more sizes than axes");
    String longer = arguments.text("longer", "error");
    Picks picks = new Picks(t);
    for (int axis = 0; axis < shape.length; axis++) {
      boolean isLonger = t.size(axis) > shape[axis];
      if (shape[axis] != -1 && !(isLonger && longer.equals("keep"))) {
        Refusal.unless(!isLonger || longer.equals("trim"), "an axis is longer");
        picks.resize(axis, shape[axis]);
      }
    }
    return picks.take(fill(t, arguments));
  }

  static NaiveTensor padToMultiple(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    int axis = Arguments.axis(arguments.integer("axis", 0), t.rank());
    long multiple = arguments.integer("multiple", 0);
    Refusal.unless(multiple > 0, "the multiple is not positive");
    int size = t.size(axis);
    while (size % multiple != 0) {
      size++;
    }
    Picks picks = new Picks(t);
    picks.resize(axis, size);
    return picks.take(fill(t, arguments));
  }

  static Element fill(NaiveTensor t, Arguments arguments) {
    if (!arguments.has("value")) {
      return Element.ofBits(t.dtype(), 0);
    }
    Element value = arguments.tensor("value").get();
    Element fill = value.cast(t.dtype());
    if (!t.dtype().isFloat() && fill.low() != value.low()) {
      Undecided.unless(arguments.text("mode", "constant").equals("constant"), "it is not used");
      Refusal.unless(false, "the dtype cannot hold the value");
    }
    return fill;
  }

  static NaiveTensor flip(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    Picks picks = new Picks(t);
    Arrays.stream(arguments.axes("axes", t.rank(), t.rank())).forEach(picks::flip);
    return picks.take();
  }

  static NaiveTensor randomFlip(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    long written = arguments.integer("axis", 0);
    int axis = Arguments.axis(written, t.rank());
    Picks picks = new Picks(t);
    if (NaiveDraws.flips(arguments, written, arguments.tensor("p").get().low())) {
      picks.flip(axis);
    }
    return picks.take();
  }

  /** Crops at random if there is a key, else in the centre. */
  static NaiveTensor crop(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    int[] shape = arguments.sizes("shape");
    int[] axes = arguments.axes("axes", t.rank(), shape.length);
    Refusal.unless(axes.length == shape.length, "not one size for each axis");
    Picks picks = new Picks(t);
    for (int k = 0; k < axes.length; k++) {
      if (shape[k] != -1) {
        int margin = t.size(axes[k]) - shape[k];
        Refusal.unless(margin >= 0, "an axis is shorter");
        long written = arguments.has("axes") ? arguments.integers("axes")[k] : k;
        int start =
            arguments.has("key") ? NaiveDraws.origin(arguments, written, margin) : margin / 2;
        picks.set(axes[k], shape[k], i -> start + i);
      }
    }
    return picks.take();
  }

  static NaiveTensor slice(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    long[] starts = arguments.integers("starts");
    long[] ends = arguments.integers("ends");
    int[] axes = arguments.axes("axes", t.rank(), starts.length);
    Refusal.unless(axes.length == starts.length && ends.length == starts.length, "lengths differ");
    Refusal.unless(
        !arguments.has("steps") || arguments.integers("steps").length == axes.length,
        "not one step for each axis");
    Picks picks = new Picks(t);
    for (int k = 0; k < axes.length; k++) {
      long step = arguments.has("steps") ? arguments.integers("steps")[k] : 1;
      Refusal.unless(step != 0, "a step is zero");
      long start = sliceBound(starts[k], t.size(axes[k]), step);
      long end = sliceBound(ends[k], t.size(axes[k]), step);
      long count =
          LongStream.iterate(start, i -> step > 0 ? i < end : i > end, i -> i + step).count();
      picks.set(axes[k], (int) count, i -> (int) (start + i * step));
    }
    return picks.take();
  }

  private static long sliceBound(long written, int size, long step) {
    int first = step > 0 ? 0 : -1;
    return Math.max(first, Math.min(first + size, written < 0 ? written + size : written));
  }

  static NaiveTensor transpose(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    return arguments.has("axes") ? permute(t, arguments.axes("axes", t.rank(), 0)) : reverseAxes(t);
  }

  static NaiveTensor reverseAxes(NaiveTensor t) {
    return permute(t, reversed(IntStream.range(0, t.rank()).toArray()));
  }

  static int[] reversed(int[] values) {
    return IntStream.range(0, values.length).map(i -> values[values.length - 1 - i]).toArray();
  }

  static NaiveTensor permute(NaiveTensor t, int[] axes) {
    Refusal.unless(axes.length == t.rank(), "not every axis is named");
    return new NaiveTensor(
        t.dtype(),
        Arrays.stream(axes).map(t::size).toArray(),
        index -> {
          int[] source = new int[axes.length];
          for (int k = 0; k < axes.length; k++) {
            source[axes[k]] = index[k];
          }
          return t.get(source);
        });
  }

  static NaiveTensor reshape(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    int[] written = arguments.sizes("shape");
    int[] known = Arrays.stream(written).filter(size -> size != -1).toArray();
    long count = NaiveTensor.count(known);
    Refusal.unless(
        known.length == written.length || (known.length == written.length - 1 && count > 0),
        "the missing size cannot be worked out");
    int[] shape =
        Arrays.stream(written).map(size -> size == -1 ? (int) (t.count() / count) : size).toArray();
    Refusal.unless(NaiveTensor.count(shape) == t.count(), "the number of elements differs");
    return NaiveTensor.of(t.dtype(), shape, t.elements());
  }

  static NaiveTensor asStrided(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    int[] shape = arguments.sizes("shape");
    long[] strides = arguments.integers("strides");
    Refusal.unless(strides.length == shape.length, "not one stride for each size");
    return new NaiveTensor(
        t.dtype(),
        shape,
        index -> {
          long position = arguments.integer("offset", 0);
          for (int axis = 0; axis < shape.length; axis++) {
            position += index[axis] * strides[axis];
          }
          Refusal.unless(0 <= position && position < t.count(), "the view is out of bounds");
          return t.elements().get((int) position);
        });
  }
}
