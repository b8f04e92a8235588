package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.RowValue;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.List;

/** The rules of torchvision's transforms that depend on an image's own shape or dtype. */
public final class Transforms {
  private static final int MAX_COLOUR_BANDS = 4;
  private static final List<Integer> COLOUR_BANDS = List.of(1, 3, MAX_COLOUR_BANDS);

  private Transforms() {}

  /** Refuses a tensor that is no image, or whose bands seem to come first. */
  public static Node requireImage(Node t) {
    Shape shape = t.shape();
    if (t.rank() != 2 && t.rank() != 3) {
      throw new TensorException(
          "shape %s is not one image, of height, width and perhaps bands".formatted(shape));
    }
    if (t.rank() == 3
        && COLOUR_BANDS.contains(shape.length(0))
        && Math.min(shape.length(1), shape.length(2)) > MAX_COLOUR_BANDS) {
      throw new TensorException(
          "shape %s seems to have its bands first, but a pipeline starts from height, width and bands; use tensor_transpose(t, [1, 2, 0])"
              .formatted(shape));
    }
    return t;
  }

  /** Takes one mean and deviation, or one for each band. An image of rank 2 has one band. */
  public static Node normalize(Node t, Operand mean, Operand std) {
    if (!t.dtype().isFloat()) {
      throw new TensorException(
          "it takes floats, not %s; ToTensor makes them of uint8, and tensor_cast of other dtypes"
              .formatted(t.dtype()));
    }
    int bands = t.rank() == 3 ? t.shape().length(2) : 1;
    requireOneOrEach("mean", mean, bands);
    requireOneOrEach("std", std, bands);
    return Arithmetic.normalize(t, mean, std, -1);
  }

  private static void requireOneOrEach(String name, Operand values, int bands) {
    int count = values.tensor().shape().size();
    if (count != 1 && count != bands) {
      throw new TensorException(
          "%s has %s values, but the image has %s %s; give one value, or one for each band"
              .formatted(name, count, bands, bands == 1 ? "band" : "bands"));
    }
  }

  /** Gives an image its axis of bands, and scales uint8 to float32 from 0 to 1. */
  public static Node scale(Node t) {
    Node banded = t.rank() == 2 ? Reindex.selecting(t, t.shape().followedBy(1), Term::axis) : t;
    return t.dtype() == DType.UINT8
        ? Elementwise.of(DType.FLOAT32, banded, new Levels(DType.UINT8)::fraction)
        : banded;
  }

  /** Makes the shorter side {@code size}, or less if the longer one would pass {@code limit}. */
  public static Node resize(
      Node t, long size, long limit, Interpolation method, boolean antialias) {
    int[] sides = Axes.DEFAULT.orLeading(t.shape(), 2, "an image");
    long height = t.shape().length(sides[0]);
    long width = t.shape().length(sides[1]);
    long longer = size * Math.max(height, width) / Math.max(1, Math.min(height, width));
    long[] lengths = {size};
    if (longer > limit) {
      long shorter = limit * size / longer;
      if (shorter == 0) {
        throw new TensorException(
            "max_size %s leaves nothing of the shorter side of shape %s"
                .formatted(limit, t.shape()));
      }
      lengths = width <= height ? new long[] {limit, shorter} : new long[] {shorter, limit};
    }
    return Resizes.resize(t, lengths, method, Axes.of(0, 1), antialias);
  }

  /** Starts at half the margin, rounded to even. A shorter axis is padded, more at its end. */
  public static Node centerCrop(Node t, long[] size) {
    List<Pads.Pair> widths = new ArrayList<>();
    long[] starts = new long[size.length];
    long[] ends = new long[size.length];
    for (int axis : Axes.DEFAULT.orLeading(t.shape(), size.length, "size")) {
      long margin = t.shape().length(axis) - size[axis];
      long missing = Math.max(0, -margin);
      widths.add(new Pads.Pair(missing / 2, missing - missing / 2));
      starts[axis] = (long) Math.rint((double) Math.max(0, margin) / 2);
      ends[axis] = starts[axis] + size[axis];
    }
    Node padded =
        Pads.pad(t, new Pads.Widths(widths, false), Pads.Mode.CONSTANT, Pads.ZERO, Axes.DEFAULT);
    return Crops.slice(padded, starts, ends, Axes.DEFAULT, null);
  }

  /** Makes the chosen rows grey. The image is stored, since each pixel is read for each band. */
  public static Node grey(Node t, WeakNumber chosen) {
    RowValue bits = chosen.bits();
    return new Colours(Elementwise.stored(t))
        .greyIf((rows, row) -> chosen.real(bits.of(rows, row)))
        .image();
  }

  /** Casts floats, rounding halves to even for an integer dtype. */
  public static Node round(Node t, DType dtype) {
    return WeightedSums.rounded(t, dtype);
  }
}
