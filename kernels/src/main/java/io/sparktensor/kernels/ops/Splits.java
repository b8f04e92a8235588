package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elementwise;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Reindex;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.ir.Term;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Cuts a tensor into windows, entries and tiles. */
public final class Splits {
  /** In a SQL array, no tile takes fewer bytes than this beside its elements. */
  private static final int TILE_OVERHEAD = 128;

  private Splits() {}

  /** Takes every {@code steps}-th window of {@code numpy.lib.stride_tricks.sliding_window_view}. */
  public static Node windows(Node t, long[] sizes, long[] steps, Axes axes) {
    int[] slid = axes.orLeading(t.shape(), sizes.length, "size " + Arrays.toString(sizes));
    long[] lengths = Arrays.copyOf(t.shape().toLongs(), t.rank() + slid.length);
    Term[] coordinates = new Term[t.rank()];
    Arrays.setAll(coordinates, Term::axis);
    long[] strides = oneForEach(steps, sizes.length);
    for (int i = 0; i < slid.length; i++) {
      int axis = slid[i];
      if (sizes[i] > lengths[axis]) {
        throw new TensorException(
            "axis %s of shape %s is shorter than the window's %s; pad it first with tensor_pad_to"
                .formatted(axis, t.shape(), sizes[i]));
      }
      lengths[axis] = (lengths[axis] - sizes[i]) / strides[i] + 1;
      lengths[t.rank() + i] = sizes[i];
      coordinates[axis] =
          Term.axis(axis).times(Term.parameter(strides[i])).plus(Term.axis(t.rank() + i));
    }
    return Reindex.repeating(t, Shape.ofLongs(lengths), axis -> coordinates[axis]);
  }

  /** Moves an axis to the front, so that each of its entries is contiguous. */
  public static Node unstack(Node t, long written) {
    int first = Axes.resolve(written, t.shape());
    long[] order = new long[t.rank()];
    Arrays.setAll(order, place -> place == 0 ? first : place <= first ? place - 1 : place);
    return first == 0 ? t : Movement.transpose(t, Axes.of(order));
  }

  /**
   * Returns the tensor, padded to whole tiles if there is a {@code fill}, and an int32 table with
   * the tiles' length, step and count for each entry of {@code lengths}. The result's writer has to
   * copy every tile anyway, so it does the cutting, and overlaps never cross the link.
   */
  public static List<Node> tiles(
      Node t, long[] lengths, long @Nullable [] steps, @Nullable WeakNumber fill) {
    String described = "shape " + Arrays.toString(lengths);
    int[] tiled = Axes.DEFAULT.orLeading(t.shape(), lengths.length, described);
    long[] strides = oneForEach(steps == null ? lengths : steps, lengths.length);
    List<Long> table = new ArrayList<>();
    long[] covered = lengths.clone();
    double tiles = 1;
    double bytes = t.dtype().bytes();
    for (int axis = tiled.length; axis < t.rank(); axis++) {
      bytes *= t.shape().length(axis);
    }
    for (int axis : tiled) {
      long length = t.shape().length(axis);
      boolean kept = lengths[axis] == Window.KEEP;
      if (!kept && strides[axis] == Window.KEEP) {
        throw new TensorException(
            "step is -1 on axis %s, which %s cuts".formatted(axis, described));
      }
      long tile = kept ? length : lengths[axis];
      long step = kept ? 1 : strides[axis];
      long count = kept ? 1 : tileCount(length, tile, step);
      long lastOrigin = (count - 1) * step;
      long lastTile = fill == null ? Math.min(tile, length - lastOrigin) : tile;
      Collections.addAll(table, tile, step, count);
      covered[axis] = count == 0 ? length : lastOrigin + tile;
      tiles *= (double) count;
      bytes *= (double) ((count - 1) * tile + lastTile);
    }
    double total = tiles == 0 ? 0 : bytes + tiles * TILE_OVERHEAD;
    if (total > TensorType.MAX_BYTES) {
      throw new TensorException(
          "the %.0f tiles of shape %s take %.0f bytes or more, and a row holds at most %s; use a longer step, or slice the tensor first"
              .formatted(tiles, t.shape(), total, TensorType.MAX_BYTES));
    }
    Node whole = fill == null ? t : Pads.padTo(t, covered, fill, Pads.Longer.KEEP);
    return List.of(whole, integers(Shape.of(tiled.length, 3), table));
  }

  /** Tiles go on until one reaches the end, and none starts past it. */
  private static long tileCount(long length, long tile, long step) {
    long untilEnd = (Math.max(length - tile, 0) + step - 1) / step + 1;
    return Math.min(untilEnd, (length + step - 1) / step);
  }

  private static Node integers(Shape shape, List<Long> values) {
    Term element = Term.index(0);
    for (int i = 0; i < values.size(); i++) {
      element =
          Term.position().equalTo(Term.index(i)).select(Term.parameter(values.get(i)), element);
    }
    Term stored = element.to(Scalar.INT);
    return new Elementwise(DType.INT32, shape, List.of(), none -> stored);
  }

  /** A step past the longest axis does what any such step does, so it is cut to 32 bits. */
  private static long[] oneForEach(long[] written, int axes) {
    if (written.length != 1 && written.length != axes) {
      throw new TensorException(
          "step %s must be one integer, or one for each of %s axes"
              .formatted(Arrays.toString(written), axes));
    }
    long[] each = new long[axes];
    Arrays.setAll(each, i -> Math.min(written[written.length == 1 ? 0 : i], Integer.MAX_VALUE));
    return each;
  }
}
