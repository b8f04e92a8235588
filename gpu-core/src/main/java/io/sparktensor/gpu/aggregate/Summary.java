package io.sparktensor.gpu.aggregate;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.ops.Promotion;
import java.nio.ByteBuffer;
import java.nio.DoubleBuffer;
import java.nio.LongBuffer;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.IntToLongFunction;

/** Numbers that stand for any number of rows of one shape. On its own it only counts them. */
class Summary {
  private static final DType[] DTYPES = DType.values();

  /** What is written beside the arrays. */
  static final int HEADER_BYTES = 16;

  final Statistic statistic;
  final int size;
  private final Set<DType> dtypes = EnumSet.noneOf(DType.class);
  private long rows;

  /** The NaNs of each element. Empty unless the statistic counts them. */
  private final long[] missing;

  Summary(Statistic statistic, int size) {
    this.statistic = statistic;
    this.size = size;
    this.missing = new long[statistic.counts() ? size : 0];
  }

  /**
   * Each of these three runs while {@link #count} and {@link #dtype} still leave the new rows out.
   */
  void fold(DType dtype, ByteBuffer row) {}

  void fold(Partial partial) {}

  void fold(Summary other) {}

  DType resultType() {
    return DType.INT64;
  }

  /** Gives the stored bits of each element of the result, which has {@code dtype}. */
  IntToLongFunction results(DType dtype) {
    return this::count;
  }

  List<double[]> reals() {
    return List.of();
  }

  List<long[]> integers() {
    return List.of();
  }

  /** Returns how many rows count for an element. */
  final long count(int element) {
    return missing.length == 0 ? rows : rows - missing[element];
  }

  /** Returns the dtype that the rows would have if they were stacked. */
  final DType dtype() {
    return Promotion.common(dtypes);
  }

  final DType dtypeWith(Set<DType> others) {
    Set<DType> all = EnumSet.copyOf(dtypes);
    all.addAll(others);
    return Promotion.common(all);
  }

  final Set<DType> dtypes() {
    return dtypes;
  }

  final void add(HeapTensor row) {
    DType dtype = row.type().dtype();
    ByteBuffer elements = row.elements();
    fold(dtype, elements);
    for (int i = 0; dtype.isFloat() && i < missing.length; i++) {
      missing[i] += Double.isNaN(HostElements.real(dtype, elements, i)) ? 1 : 0;
    }
    dtypes.add(dtype);
    rows++;
  }

  final void add(Partial partial) {
    DType dtype = partial.type().dtype();
    fold(partial);
    if (dtype.isFloat() && missing.length > 0) {
      ByteBuffer present = partial.get(PartialKind.PRESENT);
      for (int i = 0; i < size; i++) {
        missing[i] += partial.rows() - present.getInt(i * Integer.BYTES);
      }
    }
    dtypes.add(dtype);
    rows += partial.rows();
  }

  final void add(Summary other) {
    fold(other);
    for (int i = 0; i < missing.length; i++) {
      missing[i] += other.missing[i];
    }
    dtypes.addAll(other.dtypes);
    rows += other.rows;
  }

  final HeapTensor result(Shape shape) {
    DType dtype = resultType();
    return HostElements.tensor(new TensorType(dtype, shape), results(dtype));
  }

  final void write(ByteBuffer target) {
    long seen = 0;
    for (int i = 0; i < DTYPES.length; i++) {
      seen |= dtypes.contains(DTYPES[i]) ? 1L << i : 0;
    }
    target.putLong(seen).putLong(rows);
    transfer(target, DoubleBuffer::put, LongBuffer::put);
  }

  /** Fills a new summary with what {@link #write} wrote. */
  final void read(ByteBuffer source) {
    long seen = source.getLong();
    for (int i = 0; i < DTYPES.length; i++) {
      if ((seen >> i & 1) != 0) {
        dtypes.add(DTYPES[i]);
      }
    }
    rows = source.getLong();
    transfer(source, DoubleBuffer::get, LongBuffer::get);
  }

  private void transfer(
      ByteBuffer bytes,
      BiConsumer<DoubleBuffer, double[]> reals,
      BiConsumer<LongBuffer, long[]> integers) {
    DoubleBuffer asReals = bytes.asDoubleBuffer();
    reals().forEach(array -> reals.accept(asReals, array));
    LongBuffer asIntegers = bytes.asLongBuffer().position(asReals.position());
    integers().forEach(array -> integers.accept(asIntegers, array));
    integers.accept(asIntegers, missing);
    bytes.position(bytes.position() + asIntegers.position() * Long.BYTES);
  }
}
