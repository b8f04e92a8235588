package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.util.Arrays;
import java.util.function.BiFunction;
import org.jspecify.annotations.Nullable;

/** Slices and crops. */
public final class Crops {
  private Crops() {}

  /** Takes Python's slices. */
  public static Node slice(Node t, long[] starts, long[] ends, Axes axes, long @Nullable [] steps) {
    if (ends.length != starts.length || (steps != null && steps.length != starts.length)) {
      throw new TensorException(
          "starts %s, ends %s and steps %s must be equally long"
              .formatted(
                  Arrays.toString(starts),
                  Arrays.toString(ends),
                  steps == null ? "(left out)" : Arrays.toString(steps)));
    }
    int[] sliced = axes.orLeading(t.shape(), starts.length, "starts");
    Window window = new Window(t);
    for (int i = 0; i < sliced.length; i++) {
      int length = t.shape().length(sliced[i]);
      long step =
          steps == null ? 1 : Math.max(-Integer.MAX_VALUE, Math.min(steps[i], Integer.MAX_VALUE));
      long start = bound(starts[i], length, step);
      long span = (bound(ends[i], length, step) - start) * Long.signum(step);
      Term coordinate = Term.axis(sliced[i]);
      window.set(
          sliced[i],
          span <= 0 ? 0 : (span - 1) / Math.abs(step) + 1,
          Term.parameter(start)
              .plus(steps == null ? coordinate : coordinate.times(Term.parameter(step))));
    }
    return window.selecting();
  }

  private static long bound(long written, int length, long step) {
    long counted = written < 0 ? written + length : written;
    return step > 0
        ? Math.max(0, Math.min(counted, length))
        : Math.max(-1, Math.min(counted, length - 1L));
  }

  /** Crops from floor(margin / 2). */
  public static Node centerCrop(Node t, long[] lengths, Axes axes) {
    return crop(t, lengths, axes, (entry, margin) -> Term.parameter(margin / 2));
  }

  /** Crops from a start that is uniform over 0 to the margin. */
  public static Node randomCrop(
      Node t, long[] lengths, WeakNumber key, WeakNumber seed, Axes axes) {
    return crop(
        t,
        lengths,
        axes,
        (entry, margin) -> {
          Draws.Uniform draw = Draws.uniform("tensor_random_crop", key, seed, axes.written(entry));
          return Term.rowValue(
              Scalar.INDEX, (rows, row) -> (long) (draw.of(rows, row) * (margin + 1.0)));
        });
  }

  private static Node crop(
      Node t, long[] lengths, Axes axes, BiFunction<Integer, Long, Term> start) {
    int[] cropped = axes.orLeading(t.shape(), lengths.length, "shape " + Arrays.toString(lengths));
    Window window = new Window(t);
    for (int i = 0; i < cropped.length; i++) {
      int axis = cropped[i];
      long margin = t.shape().length(axis) - lengths[i];
      if (margin < 0) {
        throw new TensorException(
            "axis %s of shape %s is shorter than the crop's %s; pad it first with tensor_pad_to"
                .formatted(axis, t.shape(), lengths[i]));
      }
      if (lengths[i] != Window.KEEP) {
        window.set(axis, lengths[i], start.apply(i, margin).plus(Term.axis(axis)));
      }
    }
    return window.selecting();
  }
}
