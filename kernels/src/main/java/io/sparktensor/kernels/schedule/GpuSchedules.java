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
import io.sparktensor.kernels.ir.TensorCores;
import io.sparktensor.kernels.ir.Term;
import io.sparktensor.kernels.ir.TopProducts;
import java.util.List;

/**
 * Chooses a GPU schedule from one row's own sizes. So the order of a float sum, and with it the
 * result's bits, never depends on the row's neighbours.
 */
public final class GpuSchedules {
  /** Shorter folds along memory are not worth a warp. */
  private static final int MAX_SERIAL_ALONG = 32;

  /** Across memory neighbouring work-items read neighbouring elements, so longer folds do well. */
  private static final int MAX_SERIAL_ACROSS = 512;

  private static final int MAX_GROUP_FOLD = 1 << 16;

  /** This many outputs fill the device by themselves. */
  private static final int MANY_OUTPUTS = 1 << 14;

  private static final int MAX_JAMMED_FOLD = 4;
  private static final int MAX_JAMMED_WEIGHT = 40;
  private static final int MAX_SERIAL_LANE = 1024;
  private static final int SERIAL_DIGIT_BITS = 4;
  private static final int MAX_SERIAL_SORT = 128;
  private static final int MAX_ROUNDS = 32;
  private static final int MIN_TILED = 12;
  private static final int LARGE_TILE = 128;

  private GpuSchedules() {}

  /** The sizes are constants. */
  public static Schedule choose(Stage stage, Sizes sizes, boolean tensorCores) {
    Node root = stage.root();
    if (root instanceof Product) {
      return product(stage, sizes, tensorCores);
    }
    if (root instanceof TopProducts) {
      return new ShortlistedProducts();
    }
    if (root instanceof Fourier fourier) {
      return new FourierInGroups(fourier.length());
    }
    if (root instanceof Scan scan) {
      long length = Lane.sourceLength(stage, sizes, scan.axis()).number();
      List<Term> lengths = sizes.lengths(root);
      boolean alongMemory =
          Sizes.product(lengths.subList(scan.axis() + 1, lengths.size())).number() == 1;
      if (alongMemory ? length < Schedule.GROUP_SIZE : isSerial(stage, sizes, scan.axis())) {
        return new ScanLanes(1);
      }
      return length <= 2 * ScanInPasses.STRETCH
          ? new ScanLanes(Schedule.GROUP_SIZE)
          : new ScanInPasses();
    }
    if (root instanceof Select select) {
      return isSerial(stage, sizes, select.axis())
          ? SelectLanes.of(
              Lane.sourceLength(stage, sizes, select.axis()).number(), SERIAL_DIGIT_BITS)
          : new SelectInPasses(new RadixPasses(select.bits()));
    }
    if (root instanceof Sort sort) {
      long length = Lane.sourceLength(stage, sizes, sort.axis()).number();
      long count = sizes.lengths(sort).get(sort.axis()).number();
      if (length <= MAX_SERIAL_SORT) {
        return SortLanes.HEAP;
      }
      return count <= MAX_ROUNDS && length <= MAX_GROUP_FOLD
          ? SortLanes.ROUNDS
          : SortInPasses.of(sort, length, count);
    }
    if (root instanceof Histogram) {
      return sizes.elements(root).number() <= HistogramInGroups.MAX_BINS
              && sizes.elements(root.sources().get(0)).number() >= HistogramInGroups.MIN_ELEMENTS
          ? new HistogramInGroups()
          : new HistogramSchedule();
    }
    Reduce reduce = stage.reduce();
    return reduce == null ? pointwise(stage, sizes) : reduction(stage, reduce, sizes);
  }

  private static boolean isSerial(Stage stage, Sizes sizes, int axis) {
    return Lane.sourceLength(stage, sizes, axis).number() <= MAX_SERIAL_LANE
        || Lane.count(stage, sizes, axis).number() >= MANY_OUTPUTS;
  }

  private static Schedule pointwise(Stage stage, Sizes sizes) {
    List<Term> lengths = sizes.lengths(stage.root());
    int read = stage.readAxis();
    int last = lengths.size() - 1;
    return read >= 0
            && read != last
            && Math.min(lengths.get(read).number(), lengths.get(last).number())
                >= TiledTranspose.SIDE / 2
        ? new TiledTranspose(read)
        : new Pointwise();
  }

  private static Schedule product(Stage stage, Sizes sizes, boolean tensorCores) {
    Product product = (Product) stage.root();
    long shorter = ProductLine.columns(stage, sizes).number();
    if (product.right() == Product.Right.PER_ROW) {
      shorter =
          Math.min(shorter, sizes.lengths(stage.root()).get(stage.root().rank() - 2).number());
    }
    if (product.right() == Product.Right.PACKED
        || (tensorCores
            && product.right() == Product.Right.PER_ROW
            && product.factors().bytes() == Short.BYTES
            && shorter >= TensorCores.TILE / 2
            && TensorCores.suitDepth(ProductLine.depth(stage, sizes).number()))) {
      return new TensorCoreProduct(
          ProductTiles.of(TensorCores.TILE, TensorCores.TILE, stage, sizes));
    }
    if (shorter < MIN_TILED) {
      return new ProductPerOutput(1);
    }
    // The sums of a large tile, in 64 bits or in two parts, would not fit the registers.
    int size =
        shorter >= 2 * LARGE_TILE && stage.root().dtype().bytes() == 4 && !product.isDeep()
            ? LARGE_TILE
            : LARGE_TILE / 2;
    return new TiledProduct(ProductTiles.of(size, size, stage, sizes));
  }

  private static Schedule reduction(Stage stage, Reduce reduce, Sizes sizes) {
    if (reduce.sources().get(0).isEmpty()) {
      return new ItemPerOutput(1);
    }
    long length = Sizes.product(sizes.folded(reduce)).number();
    boolean manyOutputs = sizes.elements(reduce).number() >= MANY_OUTPUTS;
    boolean along = foldsAlongMemory(reduce, sizes);
    if (along ? length <= MAX_SERIAL_ALONG : length <= MAX_SERIAL_ACROSS || manyOutputs) {
      return new ItemPerOutput(
          length <= MAX_JAMMED_FOLD && manyOutputs && stage.weight() <= MAX_JAMMED_WEIGHT ? 4 : 1);
    }
    if (along && (length <= MAX_GROUP_FOLD || manyOutputs)) {
      return GroupPerOutput.folding(length);
    }
    return new TwoPass(along, GroupPerOutput.folding(TwoPass.parts(reduce, sizes).number()));
  }

  private static boolean foldsAlongMemory(Reduce reduce, Sizes sizes) {
    List<Term> lengths = sizes.lengths(reduce.sources().get(0));
    int axis = lengths.size() - 1;
    while (axis >= 0 && lengths.get(axis).isIndex(1)) {
      axis--;
    }
    return axis < 0 || reduce.axes().has(axis);
  }
}
