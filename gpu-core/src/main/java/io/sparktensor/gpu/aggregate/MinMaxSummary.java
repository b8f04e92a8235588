package io.sparktensor.gpu.aggregate;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.ir.Elements;
import java.nio.ByteBuffer;
import java.util.List;
import java.util.Set;
import java.util.function.IntToLongFunction;

/** The least or greatest elements, held in the 64-bit dtype of the rows' kind. */
final class MinMaxSummary extends Summary {
  private final boolean greatest;
  private final long[] bits;

  MinMaxSummary(Statistic statistic, int size) {
    super(statistic, size);
    greatest = statistic.kind() == Implementation.Aggregate.MAX;
    bits = new long[size];
  }

  @Override
  void fold(DType dtype, ByteBuffer row) {
    fold(
        Set.of(dtype),
        widened(dtype),
        dtype.isFloat()
            ? i -> Double.doubleToRawLongBits(HostElements.real(dtype, row, i))
            : i -> HostElements.whole(dtype, row, i));
  }

  @Override
  void fold(Partial partial) {
    fold(partial.type().dtype(), partial.get(greatest ? PartialKind.GREATEST : PartialKind.LEAST));
  }

  @Override
  void fold(Summary other) {
    long[] theirs = ((MinMaxSummary) other).bits;
    fold(other.dtypes(), widened(other.dtype()), i -> theirs[i]);
  }

  private void fold(Set<DType> dtypes, DType theirType, IntToLongFunction theirs) {
    boolean first = dtypes().isEmpty();
    DType ownType = widened(dtype());
    DType common = widened(dtypeWith(dtypes));
    for (int i = 0; i < size; i++) {
      long offered = convert(theirs.applyAsLong(i), theirType, common);
      bits[i] = first ? offered : pick(common, convert(bits[i], ownType, common), offered);
    }
  }

  private static DType widened(DType dtype) {
    return dtype.isFloat() ? DType.FLOAT64 : dtype == DType.UINT64 ? dtype : DType.INT64;
  }

  /** Integers meet in uint64 only if none can be negative, so their bits stay. */
  private static long convert(long value, DType from, DType to) {
    return to == DType.FLOAT64 && from != to
        ? Double.doubleToRawLongBits(Elements.toDouble(from, value))
        : value;
  }

  private long pick(DType dtype, long a, long b) {
    if (dtype != DType.FLOAT64) {
      int order = dtype == DType.UINT64 ? Long.compareUnsigned(a, b) : Long.compare(a, b);
      return (order > 0) == greatest ? a : b;
    }
    double x = Double.longBitsToDouble(a);
    double y = Double.longBitsToDouble(b);
    if (statistic.skipNan() && (Double.isNaN(x) || Double.isNaN(y))) {
      return Double.isNaN(x) ? b : a;
    }
    return Double.doubleToRawLongBits(greatest ? Math.max(x, y) : Math.min(x, y));
  }

  @Override
  DType resultType() {
    return dtype();
  }

  @Override
  IntToLongFunction results(DType dtype) {
    return dtype.isFloat()
        ? i -> Elements.floatBits(dtype, Double.longBitsToDouble(bits[i]))
        : i -> bits[i];
  }

  @Override
  List<long[]> integers() {
    return List.of(bits);
  }
}
