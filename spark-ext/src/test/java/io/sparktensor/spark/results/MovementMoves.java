package io.sparktensor.spark.results;

import static io.sparktensor.spark.results.Move.one;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.NaiveTensor;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;

/** Steps that pad, flip, crop or restride. */
final class MovementMoves {
  static final List<Move> ALL =
      List.of(
          one(MovementMoves::pad),
          one(MovementMoves::pad),
          one(MovementMoves::padTo),
          one(MovementMoves::padToMultiple),
          one((dice, t) -> Call.of("tensor_flip").someAxes(dice, t)),
          one(MovementMoves::randomFlip),
          one((dice, t) -> crop(Call.of("tensor_center_crop"), dice, t)),
          one((dice, t) -> crop(keyed("tensor_random_crop", dice), dice, t)),
          one(
              (dice, t) ->
                  Call.of("tensor_roll")
                      .with("shift", dice.size(-40, 40))
                      .with("axis", dice.axis(t.rank()))),
          one(
              (dice, t) ->
                  Call.of("tensor_repeat")
                      .with("count", dice.size(0, 4))
                      .with("axis", dice.axis(t.rank()))),
          one(MovementMoves::broadcastTo),
          one(MovementMoves::slice),
          one(MovementMoves::transpose),
          one(MovementMoves::reshape),
          one(MovementMoves::asStrided));

  private MovementMoves() {}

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

  private static Call broadcastTo(Dice dice, NaiveTensor t) {
    int[] shape =
        IntStream.range(-dice.family().nextInt(3), t.rank())
            .map(k -> k < 0 || t.size(k) == 1 ? dice.size(1, 3) : t.size(k))
            .toArray();
    return Call.of("tensor_broadcast_to").with("shape", shape);
  }

  private static Call transpose(Dice dice, NaiveTensor t) {
    Call call = Call.of("tensor_transpose");
    return dice.form("axes", 4) == 0 ? call : call.with("axes", dice.axes(t.rank(), t.rank()));
  }

  private static Call reshape(Dice dice, NaiveTensor t) {
    int[] shape = dice.factors(t.count());
    if (dice.family().nextBoolean()) {
      shape[dice.family().nextInt(shape.length)] = -1;
    }
    return Call.of("tensor_reshape").with("shape", shape);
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
}
