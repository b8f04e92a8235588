package io.sparktensor.kernels.schedule;

import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.ir.Fourier;
import io.sparktensor.kernels.ir.Histogram;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Product;
import io.sparktensor.kernels.ir.Reduce;
import io.sparktensor.kernels.ir.Scan;
import io.sparktensor.kernels.ir.Select;
import io.sparktensor.kernels.ir.Sort;
import io.sparktensor.kernels.ir.Term;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Chooses a schedule for the JVM or an OpenCL CPU. */
public final class CpuSchedules {
  private static final int UNROLL = 4;
  private static final int MIN_TILED_COLUMNS = 16;
  private static final int TILE_LINES = 32;
  private static final int NARROW_TILE = 64;

  /** With {@link #TILE_LINES}, sums that stay in the second-level cache. */
  private static final int WIDE_TILE = 512;

  /** A float32 then takes three passes over a long lane. */
  private static final int LONG_DIGIT_BITS = 11;

  private CpuSchedules() {}

  /** The sizes are constants. */
  public static Schedule choose(Stage stage, Sizes sizes) {
    Node root = stage.root();
    if (root instanceof Product) {
      long columns = ProductLine.columns(stage, sizes).number();
      int width = columns <= 2 * NARROW_TILE ? NARROW_TILE : WIDE_TILE;
      return columns < MIN_TILED_COLUMNS
          ? new SerialItems(new ProductPerOutput(columns == 1 ? 1 : UNROLL))
          : new BlockedProduct(ProductTiles.of(TILE_LINES, width, stage, sizes));
    }
    if (root instanceof Fourier) {
      return FourierLanes.of(stage, sizes);
    }
    if (root instanceof Scan) {
      return new SerialItems(new ScanLanes(1));
    }
    if (root instanceof Select select) {
      long length = Lane.sourceLength(stage, sizes, select.axis()).number();
      int digitBits = select.bits() <= Short.SIZE ? Byte.SIZE : LONG_DIGIT_BITS;
      return length <= SelectGathered.MAX_LENGTH
          ? SelectGathered.of(stage, sizes)
          : new SerialItems(new SelectLanes(digitBits));
    }
    if (root instanceof Sort) {
      return RadixSort.suits(stage, sizes) ? new RadixSort() : new SerialItems(SortLanes.HEAP);
    }
    return root instanceof Histogram
        ? new SerialItems(new HistogramSchedule())
        : loopNest(stage, sizes);
  }

  private static Schedule loopNest(Stage stage, Sizes sizes) {
    Reduce reduce = stage.reduce();
    List<Term> lengths = sizes.lengths(stage.root());
    int last = lengths.size() - 1;
    boolean light = stage.weight() <= UnrolledFold.MAX_WEIGHT;
    if (FoldAcross.suits(stage, sizes)) {
      return new FoldAcross(light ? UNROLL : 1);
    }
    if (reduce != null
        && reduce.axes().mask() != 0
        && reduce.axes().has(reduce.axes().shape().rank() - 1)) {
      return LoopNest.plain(light ? UNROLL : 1);
    }
    if (last < 0 || (reduce != null && reduce.axes().mask() == 0)) {
      return LoopNest.plain(1);
    }
    // Images, and what is known of each of their channels.
    int colour =
        stage.readAxis() >= 0 && lengths.get(stage.readAxis()).isIndex(LoopNest.CHANNELS)
            ? stage.readAxis()
            : last;
    if (lengths.size() != 2
        && lengths.get(colour).isIndex(LoopNest.CHANNELS)
        && stage.weight() * LoopNest.CHANNELS <= UnrolledFold.MAX_WEIGHT * UNROLL) {
      return new LoopNest(LoopNest.CHANNELS, colour, 1, channels(stage, sizes, colour));
    }
    return reduce != null && light ? new LoopNest(UNROLL, last, 1, Map.of()) : LoopNest.plain(1);
  }

  /**
   * Fixes the channels of the result, and of the images that it reads, whose pixels then lie at
   * known steps.
   */
  private static Map<Integer, Long> channels(Stage stage, Sizes sizes, int colour) {
    Map<Integer, Long> fixed = new HashMap<>();
    fixed.put(sizes.slot(stage.root(), colour), (long) LoopNest.CHANNELS);
    for (Node read : stage.reads()) {
      int last = read.rank() - 1;
      if (last >= 2 && sizes.lengths(read).get(last).isIndex(LoopNest.CHANNELS)) {
        fixed.put(sizes.slot(read, last), (long) LoopNest.CHANNELS);
      }
    }
    return fixed;
  }
}
