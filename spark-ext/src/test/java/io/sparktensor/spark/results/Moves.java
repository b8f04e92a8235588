package io.sparktensor.spark.results;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.NaiveTensor;
import io.sparktensor.spark.results.reference.PlainNumbers;
import io.sparktensor.spark.results.reference.Reference;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.BiFunction;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** The steps that random chains are made of. Each draws arguments that suit the tensor so far. */
final class Moves {
  /** One call, or the few that leave tensors for a SQL value and come back. */
  interface Move {
    List<Call> draw(Dice dice, NaiveTensor t);
  }

  static final List<Move> REDUCTIONS =
      Stream.of(
              "sum",
              "mean",
              "min",
              "max",
              "prod",
              "any",
              "all",
              "l1_norm",
              "l2_norm",
              "logsumexp",
              "var",
              "std",
              "argmin",
              "argmax")
          .map(name -> one((dice, t) -> reduce("tensor_" + name, dice, t)))
          .toList();

  static final List<Move> MOVEMENTS =
      List.of(
          one(Moves::pad),
          one(Moves::pad),
          one(Moves::padTo),
          one(Moves::padToMultiple),
          one((dice, t) -> someAxes(Call.of("tensor_flip"), dice, t)),
          one(Moves::randomFlip),
          one((dice, t) -> crop(Call.of("tensor_center_crop"), dice, t)),
          one((dice, t) -> crop(keyed("tensor_random_crop", dice), dice, t)),
          one(Moves::slice),
          one(Moves::transpose),
          one(Moves::reshape),
          one(Moves::asStrided));

  static final List<Move> OTHERS =
      List.of(
          one((dice, t) -> Call.of("tensor_cast").with("dtype", dice.dtype().toString())),
          one((dice, t) -> combine("tensor_add", dice, t)),
          one((dice, t) -> combine("tensor_sub", dice, t)),
          one((dice, t) -> combine("tensor_mul", dice, t)),
          one((dice, t) -> combine("tensor_div", dice, t)),
          one(Moves::normalize),
          Moves::throughBytes,
          Moves::throughArray);

  static final List<Move> ALL =
      Stream.of(REDUCTIONS, MOVEMENTS, OTHERS, List.<Move>of(Moves::throughItem))
          .flatMap(List::stream)
          .toList();

  private static final List<String> SQL_TYPES =
      List.of("boolean", "tinyint", "smallint", "int", "bigint", "float", "double");

  private Moves() {}

  /** Favours movements, since a chain of reductions soon has nothing left to work on. */
  static Move any(SplittableRandom random) {
    List<Move> kind = List.of(REDUCTIONS, MOVEMENTS, MOVEMENTS, OTHERS).get(random.nextInt(4));
    return kind.get(random.nextInt(kind.size()));
  }

  private static Move one(BiFunction<Dice, NaiveTensor, Call> call) {
    return (dice, t) -> List.of(call.apply(dice, t));
  }

  private static Call reduce(String function, Dice dice, NaiveTensor t) {
    Call call = Call.of(function).maybe(dice, "keepdims", dice.family().nextBoolean());
    List<String> parameters = Reference.parameters(function);
    if (parameters.contains("skip_nan")) {
      call.maybe(dice, "skip_nan", dice.family().nextInt(4) > 0);
    }
    if (parameters.contains("ddof")) {
      call.maybe(dice, "ddof", dice.size(0, 2));
    }
    if (parameters.contains("axis")) {
      return dice.form("axis", 4) == 0 ? call : call.with("axis", dice.axis(t.rank()));
    }
    return someAxes(call, dice, t);
  }

  private static Call someAxes(Call call, Dice dice, NaiveTensor t) {
    return switch (dice.form("axes", 6)) {
      case 0 -> call;
      case 1, 2 -> call.with("axes", dice.axis(t.rank()));
      default -> call.with("axes", dice.axes(t.rank(), dice.axisCount(t.rank())));
    };
  }

  /** The axes to work on: named in the call, or else the leading ones. */
  private static int[] namedOrLeading(Call call, Dice dice, NaiveTensor t) {
    int count = dice.axisCount(t.rank());
    if (!dice.gives("axes")) {
      return IntStream.range(0, count).toArray();
    }
    int[] axes = dice.axes(t.rank(), count);
    call.with("axes", axes);
    return axes;
  }

  private static Call pad(Dice dice, NaiveTensor t) {
    Call call = Call.of("tensor_pad");
    int[] axes = namedOrLeading(call, dice, t);
    if (dice.form("mode", 4) == 0) {
      call.maybe(dice, "value", fill(dice, t));
    } else {
      call.with("mode", dice.oneOf(List.of("constant", "edge", "reflect", "symmetric", "wrap")));
    }
    if (dice.form("widths", 4) == 0) {
      return call.with("widths", dice.size(0, t.rank() <= 3 ? 3 : t.rank() <= 5 ? 1 : 0));
    }
    // Widths may exceed the axis, so that reflections and wraps repeat.
    int widest = t.rank() <= 2 ? 9 : 3;
    return call.with(
        "widths",
        Arrays.stream(axes)
            .mapToObj(axis -> new int[] {dice.size(0, widest), dice.size(0, widest)})
            .toArray(int[][]::new));
  }

  private static Object fill(Dice dice, NaiveTensor t) {
    int low = t.dtype().isFloat() || t.dtype().isSignedInteger() ? -100 : 0;
    int whole = dice.data().nextInt(low, t.dtype() == DType.BOOL ? 2 : 101);
    if (dice.form("fill", 2) == 0) {
      return whole;
    }
    return !t.dtype().isFloat() ? whole : whole % 5 == 0 ? Double.NaN : whole / 10.0;
  }

  private static Call padTo(Dice dice, NaiveTensor t) {
    int shortest = dice.form("longer", 3) == 0 ? 0 : -3;
    int[] shape =
        IntStream.range(0, dice.axisCount(t.rank()))
            .map(
                k ->
                    dice.family().nextInt(4) == 0
                        ? -1
                        : Math.max(0, t.size(k) + dice.size(shortest, 3)))
            .toArray();
    Call call = Call.of("tensor_pad_to").with("shape", shape).maybe(dice, "value", fill(dice, t));
    return shortest == 0 ? call : call.with("longer", dice.oneOf(List.of("trim", "keep", "error")));
  }

  private static Call padToMultiple(Dice dice, NaiveTensor t) {
    return Call.of("tensor_pad_to_multiple")
        .with("axis", dice.axis(t.rank()))
        .with("multiple", dice.size(1, 8))
        .maybe(dice, "value", fill(dice, t));
  }

  private static Call keyed(String function, Dice dice) {
    long key = dice.data().nextLong();
    List<Object> keys = List.of((int) key, key, "photos/é" + key + ".jpg");
    return Call.of(function)
        .with("key", keys.get(dice.form("key", keys.size())))
        .maybe(dice, "seed", dice.data().nextInt(-5, 100));
  }

  private static Call randomFlip(Dice dice, NaiveTensor t) {
    return keyed("tensor_random_flip", dice)
        .with("axis", dice.axis(t.rank()))
        .with("p", dice.data().nextInt(9) / 8.0);
  }

  private static Call crop(Call call, Dice dice, NaiveTensor t) {
    return call.with(
        "shape",
        Arrays.stream(namedOrLeading(call, dice, t))
            .map(
                k -> dice.family().nextInt(5) == 0 ? -1 : dice.size((t.size(k) + 2) / 3, t.size(k)))
            .toArray());
  }

  private static Call slice(Dice dice, NaiveTensor t) {
    Call call = Call.of("tensor_slice");
    int[] axes = namedOrLeading(call, dice, t);
    int[] steps = new int[axes.length];
    long[] starts = new long[axes.length];
    long[] ends = new long[axes.length];
    for (int k = 0; k < axes.length; k++) {
      int size = t.size(axes[k]);
      steps[k] = dice.gives("steps") ? dice.size(1, 3) * (dice.size(0, 1) == 0 ? 1 : -1) : 1;
      long near = dice.size(0, size / 2) - (dice.size(0, 2) == 0 ? size + 1L : 0);
      long far = dice.size(0, 4) == 0 ? Long.MAX_VALUE : dice.size(size / 2, size + 2);
      starts[k] = steps[k] > 0 ? near : far;
      ends[k] = steps[k] > 0 ? far : near;
    }
    return call.with("starts", starts).with("ends", ends).maybe(dice, "steps", steps);
  }

  private static Call transpose(Dice dice, NaiveTensor t) {
    Call call = Call.of("tensor_transpose");
    return dice.form("axes", 4) == 0 ? call : call.with("axes", dice.axes(t.rank(), t.rank()));
  }

  private static Call reshape(Dice dice, NaiveTensor t) {
    int[] shape = factors(dice, t.count());
    if (dice.family().nextBoolean()) {
      shape[dice.family().nextInt(shape.length)] = -1;
    }
    return Call.of("tensor_reshape").with("shape", shape);
  }

  /** A shape of rank 1 to 8 with this many elements. */
  private static int[] factors(Dice dice, int count) {
    int[] shape = new int[dice.family().nextInt(1, dice.family().nextBoolean() ? 4 : 9)];
    Arrays.fill(shape, 1);
    shape[dice.size(0, shape.length - 1)] = Math.min(count, 1);
    int rest = count;
    for (int factor = 2; rest > 1; factor++) {
      for (; rest % factor == 0; rest /= factor) {
        shape[dice.size(0, shape.length - 1)] *= factor;
      }
    }
    return shape;
  }

  private static Call asStrided(Dice dice, NaiveTensor t) {
    int[] shape = new int[dice.family().nextInt(5)];
    int[] strides = new int[shape.length];
    int room = Math.max(t.count() - 1, 0);
    int offset = 0;
    for (int k = 0; k < shape.length; k++) {
      shape[k] = dice.size(1, 5);
      int longest = room / Math.max(shape[k] - 1, 1);
      strides[k] = dice.size(dice.gives("offset") ? -longest : 0, longest);
      room -= Math.abs(strides[k]) * (shape[k] - 1);
      offset -= Math.min(strides[k], 0) * (shape[k] - 1);
    }
    return Call.of("tensor_as_strided")
        .with("shape", shape)
        .with("strides", strides)
        .maybe(dice, "offset", offset + dice.size(0, room));
  }

  private static Call combine(String function, Dice dice, NaiveTensor t) {
    int length = t.rank() == 0 ? 3 : t.size(-1);
    SplittableRandom data = dice.data();
    Object other =
        switch (dice.form("operand", 12)) {
          case 0 -> data.nextInt(-3, 100);
          case 1 -> data.nextLong(100);
          case 2 -> data.nextGaussian();
          case 3 -> new PlainNumbers(List.of(BigDecimal.valueOf(data.nextInt(1, 999), 2)));
          case 4 -> new PlainNumbers(List.of(data.nextInt(1, 100)));
          case 5 -> data.longs(length, -300, 300).toArray();
          case 6 -> data.doubles(length).toArray();
          case 7 -> Call.PREVIOUS;
          default -> dice.tensor(dice.dtype(), broadcastable(dice, t));
        };
    Call call = Call.of(function);
    return dice.gives("a") ? call.with("a", other).with("b", Call.PREVIOUS) : call.with("b", other);
  }

  private static int[] broadcastable(Dice dice, NaiveTensor t) {
    int rank = dice.family().nextInt(Math.min(t.rank() + 1, 8) + 1);
    return IntStream.range(-rank, 0)
        .map(k -> k < -t.rank() || t.size(k) == 1 ? dice.size(1, 2) : t.size(k))
        .map(size -> dice.size(0, 3) == 0 ? 1 : size)
        .toArray();
  }

  private static Call normalize(Dice dice, NaiveTensor t) {
    int axis = dice.gives("axis") ? dice.axis(t.rank()) : -1;
    int length = t.rank() == 0 ? 1 : t.size(axis);
    double[] means = dice.data().doubles(length + 1, -5, 5).toArray();
    double[] deviations = dice.data().doubles(length + 1, 0.25, 8).toArray();
    return Call.of("tensor_normalize")
        .with("mean", dice.gives("mean") ? Arrays.copyOf(means, length) : (Object) means[0])
        .with("std", dice.gives("std") ? Arrays.copyOf(deviations, length) : (Object) deviations[0])
        .maybe(dice, "axis", axis);
  }

  private static List<Call> throughBytes(Dice dice, NaiveTensor t) {
    DType other = dice.dtype();
    // Only 0 and 1 are bools, and the bytes must divide into whole elements.
    DType dtype = other != DType.BOOL && other.bytes() <= t.dtype().bytes() ? other : t.dtype();
    return List.of(
        Call.of("tensor_to_bytes").with("order", dice.oneOf(List.of("C", "F", "F"))),
        Call.of("tensor_from_bytes")
            .with("dtype", dtype.toString())
            .with("shape", factors(dice, t.count() * t.dtype().bytes() / dtype.bytes()))
            .maybe(dice, "order", dice.oneOf(List.of("C", "F", "F"))));
  }

  private static List<Call> throughArray(Dice dice, NaiveTensor t) {
    return List.of(
        typed("tensor_to_array", dice).maybe(dice, "ndim", Math.max(t.rank(), 1)),
        Call.of("tensor").maybe(dice, "dtype", dice.dtype().toString()));
  }

  private static List<Call> throughItem(Dice dice, NaiveTensor t) {
    return List.of(
        Call.of("tensor_max").maybe(dice, "keepdims", true),
        typed("tensor_item", dice),
        Call.of("tensor").maybe(dice, "dtype", dice.dtype().toString()));
  }

  private static Call typed(String function, Dice dice) {
    return Call.of(function)
        .maybe(dice, "type", SQL_TYPES.get(dice.form("which type", SQL_TYPES.size())));
  }
}
