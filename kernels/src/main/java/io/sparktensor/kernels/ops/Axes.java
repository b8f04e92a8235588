package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.AxisSet;
import io.sparktensor.kernels.ir.Shape;
import java.util.Arrays;
import java.util.HashSet;
import java.util.Set;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/** Axes as the user wrote them, or left out. */
public final class Axes {
  public static final Axes DEFAULT = new Axes(null);

  private final long @Nullable [] written;

  private Axes(long @Nullable [] written) {
    this.written = written;
  }

  /** Refuses what is wrong for every shape. */
  public static Axes of(long... written) {
    Set<Long> seen = new HashSet<>();
    for (long axis : written) {
      if (axis < -Shape.MAX_RANK || axis >= Shape.MAX_RANK) {
        throw new TensorException(
            "axis %s is out of range; a tensor has at most %s axes"
                .formatted(axis, Shape.MAX_RANK));
      }
      if (!seen.add(axis)) {
        throw new TensorException(
            "axis %s is repeated in %s".formatted(axis, Arrays.toString(written)));
      }
    }
    return new Axes(written);
  }

  public boolean isDefault() {
    return written == null;
  }

  /** Counts a negative axis from the end. */
  public static int resolve(long axis, Shape shape) {
    int rank = shape.rank();
    if (axis < -rank || axis >= rank) {
      throw new TensorException(
          "axis %s is out of range for shape %s; %s"
              .formatted(
                  axis,
                  shape,
                  rank == 0 ? "it has no axes" : "use " + -rank + " to " + (rank - 1)));
    }
    return (int) (axis < 0 ? axis + rank : axis);
  }

  /** Returns these axes in order; by default, all of them. */
  public int[] listOrAll(Shape shape) {
    if (written == null) {
      return IntStream.range(0, shape.rank()).toArray();
    }
    int[] axes = new int[written.length];
    int seen = 0;
    for (int i = 0; i < axes.length; i++) {
      axes[i] = resolve(written[i], shape);
      if ((seen >> axes[i] & 1) != 0) {
        throw new TensorException(
            "axes %s name axis %s of shape %s twice"
                .formatted(Arrays.toString(written), axes[i], shape));
      }
      seen |= 1 << axes[i];
    }
    return axes;
  }

  /** Returns these axes; by default, all of them. */
  public AxisSet orAll(Shape shape) {
    int mask = 0;
    for (int axis : listOrAll(shape)) {
      mask |= 1 << axis;
    }
    return new AxisSet(shape, mask);
  }

  /**
   * Returns an axis for each of the {@code count} entries of {@code what}; by default, the leading
   * ones.
   */
  public int[] orLeading(Shape shape, int count, String what) {
    if (written != null && written.length != count) {
      throw new TensorException(
          "%s has %s entries, but axes %s has %s".formatted(what, count, this, written.length));
    }
    if (written == null && count > shape.rank()) {
      throw new TensorException(
          "%s has %s entries, but shape %s has %s axes"
              .formatted(what, count, shape, shape.rank()));
    }
    return Arrays.copyOf(listOrAll(shape), count);
  }

  /** Returns entry {@code i} as it was written, which a draw depends on. */
  public long written(int i) {
    return written == null ? i : written[i];
  }

  @Override
  public String toString() {
    return written == null ? "all" : Arrays.toString(written);
  }
}
