package io.sparktensor.gpu.aggregate;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ops.Promotion;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.function.IntToLongFunction;

/**
 * Sums in float64 that carry their rounding errors. A sum of integers is also kept wrapped: until
 * the last row, any row may still turn the result into floats.
 */
final class SumSummary extends Summary {
  private final boolean mean;
  private final double[] sums;
  private final double[] errors;
  private final long[] wrapped;

  SumSummary(Statistic statistic, int size) {
    super(statistic, size);
    mean = statistic.kind() == Implementation.Aggregate.MEAN;
    sums = new double[size];
    errors = new double[size];
    wrapped = new long[mean ? 0 : size];
  }

  @Override
  void fold(DType dtype, ByteBuffer row) {
    boolean skipNan = statistic.skipNan();
    for (int i = 0; i < size; i++) {
      double x = HostElements.real(dtype, row, i);
      addTo(i, skipNan && Double.isNaN(x) ? 0 : x);
    }
    for (int i = 0; !dtype.isFloat() && i < wrapped.length; i++) {
      wrapped[i] += HostElements.whole(dtype, row, i);
    }
  }

  @Override
  void fold(Partial partial) {
    ByteBuffer totals = partial.get(PartialKind.TOTAL);
    for (int i = 0; i < size; i++) {
      addTo(i, totals.getDouble(i * Double.BYTES));
    }
    if (!mean && !partial.type().dtype().isFloat()) {
      ByteBuffer wide = partial.get(PartialKind.WRAPPED);
      for (int i = 0; i < size; i++) {
        int at = i * Long.BYTES;
        wrapped[i] += wide.hasRemaining() ? wide.getLong(at) : (long) totals.getDouble(at);
      }
    }
  }

  @Override
  void fold(Summary other) {
    SumSummary totals = (SumSummary) other;
    for (int i = 0; i < size; i++) {
      addTo(i, totals.sums[i]);
      errors[i] += totals.errors[i];
    }
    for (int i = 0; i < wrapped.length; i++) {
      wrapped[i] += totals.wrapped[i];
    }
  }

  /** Knuth's two-sum gives exactly what the addition rounded away. */
  private void addTo(int element, double x) {
    double before = sums[element];
    double sum = before + x;
    double ofX = sum - before;
    errors[element] += (before - (sum - ofX)) + (x - ofX);
    sums[element] = sum;
  }

  @Override
  DType resultType() {
    return mean ? Promotion.ofMean(dtype()) : Promotion.ofSum(dtype());
  }

  @Override
  IntToLongFunction results(DType dtype) {
    return dtype.isFloat() ? i -> real(dtype, i) : i -> wrapped[i];
  }

  private long real(DType dtype, int element) {
    // Beside an infinity the error is NaN, and means nothing.
    double sum = sums[element] + (Double.isFinite(errors[element]) ? errors[element] : 0);
    return Elements.floatBits(dtype, mean ? sum / (double) count(element) : sum);
  }

  @Override
  List<double[]> reals() {
    return List.of(sums, errors);
  }

  @Override
  List<long[]> integers() {
    return List.of(wrapped);
  }
}
