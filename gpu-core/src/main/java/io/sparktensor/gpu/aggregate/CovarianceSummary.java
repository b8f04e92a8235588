package io.sparktensor.gpu.aggregate;

import io.sparktensor.kernels.DType;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.function.IntToLongFunction;

/**
 * Means, and sums of products of deviations, merged as in {@link MomentSummary}. Rows that come one
 * at a time gather into a block, whose products then take one pass over the matrix.
 */
final class CovarianceSummary extends Summary {
  private static final int MAX_BLOCK_ROWS = 64;

  private final double[] centres;
  private final double[] offsets;

  /** The lower triangle: line {@code i} has {@code i + 1} elements. */
  private final double[][] products;

  /** Rows that are counted, but are not yet in the arrays above. */
  private final List<double[]> block = new ArrayList<>();

  CovarianceSummary(Statistic statistic, int size) {
    super(statistic, size);
    centres = new double[size];
    offsets = new double[size];
    products = new double[size][];
    Arrays.setAll(products, line -> new double[line + 1]);
  }

  @Override
  void fold(DType dtype, ByteBuffer row) {
    // A block of short rows would outweigh the matrix.
    if (block.size() >= Math.min(MAX_BLOCK_ROWS, size / 8)) {
      foldBlock();
    }
    double[] values = new double[size];
    Arrays.setAll(values, i -> HostElements.real(dtype, row, i));
    block.add(values);
  }

  @Override
  void fold(Partial partial) {
    DoubleBuffer matrix = partial.get(PartialKind.PRODUCTS).asDoubleBuffer();
    double[] line = new double[size];
    for (int i = 0; i < size; i++) {
      matrix.get(i * size, line, 0, i + 1);
      addTo(products[i], line);
    }
    mergeMeans(
        partial.rows(), mean(partial, PartialKind.TOTAL), mean(partial, PartialKind.DEVIATIONS));
  }

  private double[] mean(Partial partial, PartialKind sums) {
    DoubleBuffer totals = partial.get(sums).asDoubleBuffer();
    double[] mean = new double[size];
    Arrays.setAll(mean, i -> totals.get(i) / partial.rows());
    return mean;
  }

  @Override
  void fold(Summary other) {
    CovarianceSummary theirs = (CovarianceSummary) other;
    theirs.foldBlock();
    for (int i = 0; i < size; i++) {
      addTo(products[i], theirs.products[i]);
    }
    mergeMeans(theirs.count(0), theirs.centres, theirs.offsets);
  }

  private void foldBlock() {
    if (block.isEmpty()) {
      return;
    }
    double[] centre = centreBlock();
    double[] offset = centreBlock();
    for (int i = 0; i < size; i++) {
      addProducts(i);
    }
    mergeMeans(block.size(), centre, offset);
    block.clear();
  }

  /** Takes the block's mean from each of its rows, and returns it. */
  private double[] centreBlock() {
    double[] mean = new double[size];
    block.forEach(row -> addTo(mean, row));
    Arrays.setAll(mean, i -> mean[i] / block.size());
    block.forEach(row -> Arrays.setAll(row, i -> row[i] - mean[i]));
    return mean;
  }

  /** Takes four rows at a time, in a loop that the JIT vectorises. */
  private void addProducts(int i) {
    double[] line = products[i];
    int next = 0;
    for (; next + 4 <= block.size(); next += 4) {
      double[] a = block.get(next);
      double[] b = block.get(next + 1);
      double[] c = block.get(next + 2);
      double[] d = block.get(next + 3);
      double ofA = a[i];
      double ofB = b[i];
      double ofC = c[i];
      double ofD = d[i];
      for (int j = 0; j < line.length; j++) {
        line[j] += (ofA * a[j] + ofB * b[j]) + (ofC * c[j] + ofD * d[j]);
      }
    }
    for (; next < block.size(); next++) {
      addTo(line, block.get(next)[i], block.get(next));
    }
  }

  /** Takes in the mean of more rows, and the products that come of its distance from this one. */
  private void mergeMeans(long count, double[] centre, double[] offset) {
    long before = count(0) - block.size();
    if (before == 0) {
      System.arraycopy(centre, 0, centres, 0, size);
      System.arraycopy(offset, 0, offsets, 0, size);
      return;
    }
    double share = (double) count / (double) (before + count);
    double[] distances = new double[size];
    Arrays.setAll(distances, i -> (centre[i] - centres[i]) + (offset[i] - offsets[i]));
    addTo(offsets, share, distances);
    for (int i = 0; i < size; i++) {
      addTo(products[i], distances[i] * share * (double) before, distances);
    }
  }

  private static void addTo(double[] sums, double[] addends) {
    addTo(sums, 1, addends);
  }

  private static void addTo(double[] sums, double factor, double[] addends) {
    for (int i = 0; i < sums.length; i++) {
      sums[i] += factor * addends[i];
    }
  }

  @Override
  DType resultType() {
    return DType.FLOAT64;
  }

  @Override
  IntToLongFunction results(DType dtype) {
    foldBlock();
    double freedom = Math.max((double) count(0) - (double) statistic.ddof(), 0);
    return element -> {
      int i = element / size;
      int j = element % size;
      return Double.doubleToLongBits(products[Math.max(i, j)][Math.min(i, j)] / freedom);
    };
  }

  @Override
  List<double[]> reals() {
    foldBlock();
    List<double[]> arrays = new ArrayList<>(List.of(centres, offsets));
    arrays.addAll(Arrays.asList(products));
    return arrays;
  }
}
