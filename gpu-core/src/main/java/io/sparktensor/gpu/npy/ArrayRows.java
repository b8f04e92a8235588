package io.sparktensor.gpu.npy;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.bytes.ByteOrders;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.file.Path;
import java.util.List;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** An array as rows of one tensor type, read a batch at a time in row-major, little-endian form. */
public final class ArrayRows implements Closeable {
  /** Empty rows take no bytes, so the file's size does not bound their number. */
  private static final long MAX_EMPTY_ROWS = Integer.MAX_VALUE;

  private final StoredArray array;
  private final TensorType type;
  private final long count;
  private final int batchRows;
  private final @Nullable FortranRows fortran;

  /**
   * Borrows {@code array}.
   *
   * @param split whether each entry of axis 0 is a row, or the whole array is one
   * @param scratchFolder where a temporary file may go
   */
  public ArrayRows(
      StoredArray array, boolean split, long batchBytes, Supplier<Path> scratchFolder) {
    List<Long> shape = array.shape();
    boolean byRows = split && !shape.isEmpty();
    long[] lengths = shape.stream().skip(byRows ? 1 : 0).mapToLong(Long::longValue).toArray();
    this.array = array;
    this.type = new TensorType(array.dtype(), Shape.ofLongs(lengths));
    this.count = byRows ? shape.get(0) : 1;
    if (type.bytes() == 0 && count > MAX_EMPTY_ROWS) {
      throw new TensorException(
          "shape %s has %s empty rows; the limit is %s".formatted(shape, count, MAX_EMPTY_ROWS));
    }
    long fitting = batchBytes / Math.max(1, type.bytes());
    this.batchRows = (int) Math.max(1, Math.min(fitting, Batch.MAX_ROWS));
    boolean ordersDiffer =
        !shape.contains(0L) && shape.stream().filter(length -> length > 1).count() > 1;
    this.fortran =
        array.fortranOrder() && ordersDiffer
            ? new FortranRows(array.elements(), type, count, batchRows, scratchFolder)
            : null;
  }

  public TensorType type() {
    return type;
  }

  public long count() {
    return count;
  }

  /** Returns how many rows make a batch. */
  public int batchRows() {
    return batchRows;
  }

  /**
   * Tells whether a reader can start at any row without paying for the others. If not, batches must
   * start at multiples of {@link #batchRows}.
   */
  public boolean isSplittable() {
    return array.source().shortestRead() < Long.MAX_VALUE
        && (fortran == null || fortran.readsInPlace());
  }

  /** Returns how far into an aligned slab a batch is best read to. */
  public int gapBefore(long first) {
    return array.elements().gapBefore(first * type.bytes(), 0);
  }

  /** Fills all of {@code target}, which has the size of these rows. */
  public void read(long first, int rows, ByteBuffer target) throws IOException {
    if (fortran != null) {
      fortran.read(first, rows, target);
    } else {
      array.elements().read(first * type.bytes(), target.duplicate());
    }
    if (array.byteOrder().equals(ByteOrder.BIG_ENDIAN)) {
      ByteOrders.swap(target, type.dtype().bytes());
    }
  }

  @Override
  public void close() throws IOException {
    if (fortran != null) {
      fortran.close();
    }
  }
}
