package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.RowValue;
import io.sparktensor.kernels.ir.Shape;
import java.util.Arrays;
import java.util.List;
import java.util.function.Function;
import java.util.function.ToLongFunction;

/** Resizes, as PyTorch's {@code interpolate} does without {@code align_corners}. */
public final class Resizes {
  private Resizes() {}

  /** One {@code size} is that of the shortest axis, and the others keep their proportion to it. */
  public static Node resize(
      Node t, long[] size, Interpolation method, Axes axes, boolean antialias) {
    Shape shape = t.shape();
    int[] resized =
        size.length == 1
            ? axes.listOrAll(shape)
            : axes.orLeading(shape, size.length, "size " + Arrays.toString(size));
    requireElements(shape, resized);
    int shortest =
        Arrays.stream(resized)
            .map(shape::length)
            .min()
            .orElseThrow(() -> new TensorException("axes is empty; name the axes to resize"));
    long[] lengths = shape.toLongs();
    for (int i = 0; i < resized.length; i++) {
      // torchvision rounds the longer side down.
      lengths[resized[i]] = size.length == 1 ? size[0] * lengths[resized[i]] / shortest : size[i];
    }
    Shape result = Shape.ofLongs(lengths);
    List<ResizedAxis> stretches =
        Arrays.stream(resized)
            .mapToObj(axis -> ResizedAxis.whole(shape, axis, result.length(axis)))
            .toList();
    return Resampler.resample(t, stretches, method, antialias);
  }

  /** Resizes a random box of two axes, and reads nothing outside it. One size gives a square. */
  public static Node randomResizedCrop(
      Node t, long[] size, RandomBox boxes, Interpolation method, Axes axes) {
    Shape shape = t.shape();
    int[] cropped = axes.orLeading(shape, 2, "a box");
    requireElements(shape, cropped);
    int height = shape.length(cropped[0]);
    int width = shape.length(cropped[1]);
    Function<ToLongFunction<RandomBox.Box>, RowValue> ofBox =
        part -> (rows, row) -> part.applyAsLong(boxes.within(height, width, rows, row));
    ResizedAxis down =
        new ResizedAxis(
            cropped[0],
            ofBox.apply(RandomBox.Box::top),
            ofBox.apply(RandomBox.Box::height),
            (int) size[0]);
    ResizedAxis across =
        new ResizedAxis(
            cropped[1],
            ofBox.apply(RandomBox.Box::left),
            ofBox.apply(RandomBox.Box::width),
            (int) size[size.length - 1]);
    return Resampler.resample(t, List.of(down, across), method, true);
  }

  private static void requireElements(Shape shape, int[] axes) {
    for (int axis : axes) {
      if (shape.length(axis) == 0) {
        throw new TensorException(
            "axis %s of shape %s is empty, so there is nothing to resize".formatted(axis, shape));
      }
    }
  }
}
