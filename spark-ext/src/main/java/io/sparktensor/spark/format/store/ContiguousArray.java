package io.sparktensor.spark.format.store;

import io.sparktensor.gpu.bytes.ByteOrders;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/**
 * A row-major array that lies unpacked in a file. Any box of it can be read, so its chunks are
 * chosen to line up with the tiles, and to be read in runs that are worth a jump.
 */
public final class ContiguousArray implements ChunkedArray {
  private static final int MAX_CHUNK_BYTES = 4 << 20;

  /** A chunk of whole rows grows to this, so that small rows are read many at a time. */
  private static final int ROWS_BYTES = 256 << 10;

  private final ByteSource file;
  private final long offset;
  private final ByteOrder order;
  private final long[] shape;
  private final long[] strides;
  private final TensorType chunk;

  /**
   * Borrows {@code file}, which the caller has checked to hold all the elements.
   *
   * @param gap the bytes between two entries of axis 0 that belong to neither
   */
  public ContiguousArray(
      ByteSource file,
      long offset,
      long gap,
      DType dtype,
      ByteOrder order,
      List<Long> shape,
      long[] tile) {
    this.file = file;
    this.offset = offset;
    this.order = order;
    this.shape = shape.stream().mapToLong(Long::longValue).toArray();
    this.strides = new long[shape.size()];
    long stride = dtype.bytes();
    for (int axis = shape.size() - 1; axis >= 0; axis--) {
      strides[axis] = axis == 0 ? stride + gap : stride;
      stride *= shape.get(axis);
    }
    this.chunk = new TensorType(dtype, Shape.ofLongs(chunkShape(tile, dtype.bytes())));
  }

  private long[] chunkShape(long[] tile, int width) {
    long[] lengths = new long[shape.length];
    long bytes = width;
    boolean isOneRun = true;
    for (int axis = shape.length - 1; axis >= 0; axis--) {
      long whole = Math.max(1, shape[axis]);
      long length = Math.max(1, Math.min(tile[axis], whole));
      long room = Math.max(1, MAX_CHUNK_BYTES / bytes);
      if (length > room) {
        length = length == whole ? room : largestDivisor(length, room);
      } else if (isOneRun) {
        long run =
            Math.max(8 * Math.min(file.shortestRead(), ROWS_BYTES), axis == 0 ? ROWS_BYTES : 0);
        length = Math.min(whole, length * Math.max(1, run / (bytes * length)));
      }
      lengths[axis] = length;
      bytes *= length;
      isOneRun &= length == whole;
    }
    return lengths;
  }

  private static long largestDivisor(long number, long limit) {
    long divisor = limit;
    while (number % divisor != 0) {
      divisor--;
    }
    // A tile of a prime length is better served by chunks that its neighbours share.
    return divisor > limit / 8 ? divisor : limit;
  }

  @Override
  public TensorType chunkType() {
    return chunk;
  }

  @Override
  public void read(long[] position, byte[] target) throws IOException {
    int width = chunk.dtype().bytes();
    int[] lengths = chunk.shape().toInts();
    int[] targetStrides = Elements.strides(lengths, width);
    long start = offset;
    for (int axis = 0; axis < lengths.length; axis++) {
      long first = position[axis] * lengths[axis];
      start += first * strides[axis];
      lengths[axis] = (int) Math.min(lengths[axis], shape[axis] - first);
    }
    int rank = lengths.length;
    int run = width;
    while (rank > 0 && strides[rank - 1] == run && targetStrides[rank - 1] == run) {
      run *= lengths[--rank];
    }
    int[] at = new int[rank];
    for (int axis = 0; axis >= 0; ) {
      long from = start;
      int to = 0;
      for (int each = 0; each < rank; each++) {
        from += at[each] * strides[each];
        to += at[each] * targetStrides[each];
      }
      file.read(from, ByteBuffer.wrap(target, to, run));
      for (axis = rank - 1; axis >= 0 && ++at[axis] == lengths[axis]; axis--) {
        at[axis] = 0;
      }
    }
    if (order.equals(ByteOrder.BIG_ENDIAN)) {
      ByteOrders.swap(ByteBuffer.wrap(target), width);
    }
  }
}
