package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.AxisSet;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Shape;
import java.util.Arrays;

/** Removes and inserts axes of length 1. */
public final class Reshapes {
  private Reshapes() {}

  /** Removes the given axes, as {@code numpy.squeeze} does; by default, all of length 1. */
  public static Node squeeze(Node t, Axes axes) {
    int removed = 0;
    for (int axis : axes.listOrAll(t.shape())) {
      if (t.shape().length(axis) == 1) {
        removed |= 1 << axis;
      } else if (!axes.isDefault()) {
        throw new TensorException(
            "axis %s of shape %s has length %s, not 1"
                .formatted(axis, t.shape(), t.shape().length(axis)));
      }
    }
    return Reindex.reshaping(t, new AxisSet(t.shape(), removed).reduced(false));
  }

  /** As in {@code numpy.expand_dims}, {@code written} counts the result's axes. */
  public static Node unsqueeze(Node t, long[] written) {
    return Reindex.reshaping(t, unsqueezed(t.shape(), written));
  }

  static Shape unsqueezed(Shape shape, long... written) {
    int rank = shape.rank() + written.length;
    int inserted = 0;
    for (long axis : written) {
      if (axis < -rank || axis >= rank) {
        throw new TensorException(
            "axis %s is out of range for shape %s with %s more; use %s to %s"
                .formatted(axis, shape, written.length, -rank, rank - 1));
      }
      inserted |= 1 << Math.floorMod(axis, rank);
    }
    if (Integer.bitCount(inserted) < written.length) {
      throw new TensorException(
          "axes %s name one of the result's %s axes twice"
              .formatted(Arrays.toString(written), rank));
    }
    long[] lengths = new long[rank];
    int next = 0;
    for (int axis = 0; axis < rank; axis++) {
      lengths[axis] = (inserted >> axis & 1) != 0 ? 1 : shape.length(next++);
    }
    return Shape.ofLongs(lengths);
  }
}
