package io.sparktensor.spark.results;

import static io.sparktensor.spark.results.Move.one;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.Element;
import io.sparktensor.spark.results.reference.NaiveTensor;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.function.Supplier;
import java.util.stream.IntStream;

/** Steps that add or drop axes, join, gather or resample. */
final class ShapeMoves {
  static final List<Move> ALL =
      List.of(
          one(ShapeMoves::squeeze),
          one(ShapeMoves::unsqueeze),
          one(ShapeMoves::concat),
          one(ShapeMoves::stack),
          one(ShapeMoves::take),
          one(ShapeMoves::takeAlongAxis),
          one(ShapeMoves::windows),
          one(ShapeMoves::resize),
          (dice, t) -> List.of(Call.of("tensor_cast").with("dtype", "uint8"), resize(dice, t)));

  private ShapeMoves() {}

  private static Call squeeze(Dice dice, NaiveTensor t) {
    int[] axes = Arrays.stream(dice.axes(t.rank(), t.rank())).filter(k -> t.size(k) == 1).toArray();
    return Call.of("tensor_squeeze")
        .maybe(dice, "axes", Arrays.copyOf(axes, Math.min(axes.length, 2)));
  }

  private static Call unsqueeze(Dice dice, NaiveTensor t) {
    Object axes = dice.gives("axes") ? dice.axes(t.rank() + 2, 2) : dice.axis(t.rank() + 1);
    return Call.of("tensor_unsqueeze").with("axes", axes);
  }

  private static Call concat(Dice dice, NaiveTensor t) {
    int axis = dice.gives("axis") ? dice.axis(t.rank()) : 0;
    List<Object> tensors =
        withOthers(
            dice,
            t,
            () -> {
              int[] shape = t.shape();
              if (t.rank() > 0) {
                shape[Math.floorMod(axis, t.rank())] = dice.size(0, 3);
              }
              return shape;
            });
    return Call.of("tensor_concat").with("tensors", tensors).maybe(dice, "axis", axis);
  }

  private static Call stack(Dice dice, NaiveTensor t) {
    return Call.of("tensor_stack")
        .with("tensors", withOthers(dice, t, t::shape))
        .maybe(dice, "axis", dice.axis(t.rank() + 1));
  }

  private static List<Object> withOthers(Dice dice, NaiveTensor t, Supplier<int[]> shapes) {
    List<Object> tensors = new ArrayList<>();
    for (int others = dice.form("others", 4); others > 0; others--) {
      int[] shape = shapes.get();
      DType dtype = dice.family().nextBoolean() ? t.dtype() : dice.dtype();
      tensors.add(dice.form("again " + others, 4) == 0 ? Call.PREVIOUS : dice.tensor(dtype, shape));
    }
    tensors.add(dice.form("place", tensors.size() + 1), Call.PREVIOUS);
    return tensors;
  }

  /** Now and then an index is one past the end. */
  private static Call take(Dice dice, NaiveTensor t) {
    int axis = dice.gives("axis") ? dice.axis(t.rank()) : 0;
    int size = t.rank() == 0 ? 0 : t.size(axis);
    DType dtype = dice.oneOf(List.of(DType.INT64, DType.INT32, DType.UINT8, DType.UINT64));
    int low = dtype.isSignedInteger() ? -size : 0;
    int end = size == 0 || dice.data().nextInt(6) == 0 ? size + 1 : size;
    SplittableRandom data = dice.data();
    Object indices =
        switch (dice.form("indices", 4)) {
          case 0 -> data.nextInt(low, end);
          case 1 -> data.ints(dice.size(0, 6), low, end).toArray();
          default ->
              new NaiveTensor(
                  dtype,
                  IntStream.range(0, dice.family().nextInt(3)).map(k -> dice.size(1, 4)).toArray(),
                  index -> Element.ofBits(dtype, data.nextInt(low, end)));
        };
    return Call.of("tensor_take").with("indices", indices).maybe(dice, "axis", axis);
  }

  private static Call takeAlongAxis(Dice dice, NaiveTensor t) {
    int axis = dice.axis(t.rank());
    int size = t.rank() == 0 ? 0 : t.size(axis);
    int[] shape =
        Arrays.stream(t.shape())
            .map(k -> k == 1 ? dice.size(1, 2) : dice.size(0, 3) == 0 ? 1 : k)
            .toArray();
    if (t.rank() > 0) {
      shape[Math.floorMod(axis, t.rank())] = dice.size(0, 5);
    }
    DType dtype = dice.oneOf(List.of(DType.INT64, DType.INT16, DType.UINT32));
    int low = dtype.isSignedInteger() ? -size : 0;
    int end = size == 0 || dice.data().nextInt(6) == 0 ? size + 1 : size;
    NaiveTensor indices =
        new NaiveTensor(
            dtype, shape, index -> Element.ofBits(dtype, dice.data().nextInt(low, end)));
    return Call.of("tensor_take_along_axis").with("indices", indices).with("axis", axis);
  }

  private static Call windows(Dice dice, NaiveTensor t) {
    Call call = Call.of("tensor_windows");
    int[] axes = IntStream.range(0, t.rank()).toArray();
    boolean oneSize = dice.gives("size");
    if (dice.form("axes", 4) > 0) {
      axes = dice.axes(t.rank(), oneSize ? 1 : dice.axisCount(t.rank()));
      call.with("axes", axes);
    }
    int[] sizes =
        Arrays.stream(axes).map(k -> dice.size(1, Math.max(1, Math.min(t.size(k), 4)))).toArray();
    int[] steps = Arrays.stream(axes).map(k -> dice.size(1, 3)).toArray();
    return call.with("size", oneSize ? Arrays.stream(sizes).min().orElse(1) : sizes)
        .maybe(dice, "step", dice.gives("steps") ? steps : dice.size(1, 3));
  }

  private static Call resize(Dice dice, NaiveTensor t) {
    int largest = t.rank() <= 3 ? 20 : 5;
    return Call.of("tensor_resize")
        .with("size", new int[] {dice.size(1, largest), dice.size(1, largest)})
        .maybe(dice, "method", dice.oneOf(List.of("bilinear", "bicubic", "nearest")))
        .maybe(dice, "axes", dice.axes(Math.max(t.rank(), 2), 2))
        .maybe(dice, "antialias", dice.family().nextBoolean());
  }
}
