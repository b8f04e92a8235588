package io.sparktensor.gpu.aggregate;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ops.Promotion;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.IntToLongFunction;

/**
 * Means and sums of squared deviations, merged by the formula of Chan, Golub and LeVeque. A mean is
 * a fixed centre plus an offset, so that values far from zero lose nothing to its rounding.
 */
final class MomentSummary extends Summary {
  private final double[] centres;
  private final double[] offsets;
  private final double[] squares;

  MomentSummary(Statistic statistic, int size) {
    super(statistic, size);
    centres = new double[size];
    offsets = new double[size];
    squares = new double[size];
  }

  @Override
  void fold(DType dtype, ByteBuffer row) {
    for (int i = 0; i < size; i++) {
      double x = HostElements.real(dtype, row, i);
      long count = statistic.skipNan() && Double.isNaN(x) ? 0 : 1;
      merge(i, count, x, 0, Double.isFinite(x) ? 0 : Double.NaN);
    }
  }

  @Override
  void fold(Partial partial) {
    ByteBuffer totals = partial.get(PartialKind.TOTAL);
    ByteBuffer aboutCentres = partial.get(PartialKind.SQUARES);
    ByteBuffer residuals = partial.get(PartialKind.RESIDUAL);
    boolean skips = statistic.skipNan() && partial.type().dtype().isFloat();
    ByteBuffer present = skips ? partial.get(PartialKind.PRESENT) : null;
    for (int i = 0; i < size; i++) {
      int at = i * Double.BYTES;
      int count = present == null ? partial.rows() : present.getInt(i * Integer.BYTES);
      double aboutCentre = aboutCentres.getDouble(at);
      double offset = residuals.hasRemaining() ? residuals.getDouble(at) / count : 0;
      double excess = Double.isFinite(aboutCentre) ? offset * offset * count : 0;
      merge(i, count, totals.getDouble(at) / count, offset, Math.max(aboutCentre - excess, 0));
    }
  }

  @Override
  void fold(Summary other) {
    MomentSummary moments = (MomentSummary) other;
    for (int i = 0; i < size; i++) {
      merge(i, moments.count(i), moments.centres[i], moments.offsets[i], moments.squares[i]);
    }
  }

  private void merge(int element, long count, double centre, double offset, double square) {
    long before = count(element);
    if (count == 0) {
      return;
    }
    if (before == 0) {
      centres[element] = centre;
      offsets[element] = offset;
      squares[element] = square;
      return;
    }
    double distance = (centre - centres[element]) + (offset - offsets[element]);
    double shift = distance * ((double) count / (double) (before + count));
    offsets[element] += shift;
    squares[element] += square + distance * shift * (double) before;
  }

  @Override
  DType resultType() {
    return Promotion.ofMean(dtype());
  }

  @Override
  IntToLongFunction results(DType dtype) {
    // numpy.nanvar gives NaN where numpy.var divides by zero.
    boolean skips = statistic.skipNan() && dtype().isFloat();
    boolean root = statistic.kind() == Implementation.Aggregate.STD;
    return element -> {
      double freedom = Math.max((double) count(element) - (double) statistic.ddof(), 0);
      double variance = skips && freedom == 0 ? Double.NaN : squares[element] / freedom;
      return Elements.floatBits(dtype, root ? Math.sqrt(variance) : variance);
    };
  }

  @Override
  List<double[]> reals() {
    return List.of(centres, offsets, squares);
  }
}
