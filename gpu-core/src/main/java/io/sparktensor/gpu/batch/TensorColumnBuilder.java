package io.sparktensor.gpu.batch;

import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.IntFunction;
import org.apache.arrow.memory.ArrowBuf;
import org.jspecify.annotations.Nullable;

/** Lays tensors out in a device's host memory, for the caller to fill in place. */
public final class TensorColumnBuilder implements AutoCloseable {
  private final HostMemory memory;
  private final long expectedBytes;
  private @Nullable ArrowBuf data;
  private @Nullable TensorType[] types = new TensorType[16];
  private int[] offsets = new int[16];
  private int rows;
  private int end;

  /** Allocates at the first tensor. Past {@code expectedBytes} the buffer grows by a copy. */
  public TensorColumnBuilder(HostMemory memory, long expectedBytes) {
    this.memory = memory;
    this.expectedBytes = Math.min(expectedBytes, TensorType.MAX_BYTES);
  }

  public int rows() {
    return rows;
  }

  public int bytes() {
    return end;
  }

  /** Tells whether a tensor of this many bytes can be added without passing 2 GiB. */
  public boolean fits(long bytes) {
    return end == 0 || end + Long.BYTES + bytes <= TensorType.MAX_BYTES;
  }

  /** Leaves bytes unused before the next row. */
  public void skip(int bytes) {
    end += bytes;
  }

  public void removeLast() {
    end = offsets[--rows];
  }

  public void appendNull() {
    add(null, end);
  }

  /** Adds a row and returns the address to write it to, which is good until the next append. */
  public long append(TensorType type) {
    return append(type, type.dtype().bytes());
  }

  /**
   * Adds a row at a multiple of {@code alignment}, for bytes that will be read as another dtype.
   */
  public long append(TensorType type, int alignment) {
    int start = reserve(type.bytes(), alignment);
    add(type, start);
    return Objects.requireNonNull(data).memoryAddress() + start;
  }

  /** Adds {@code count} rows end to end, and returns their memory, good until the next append. */
  public ByteBuffer appendMany(TensorType type, int count) {
    return appendMany(row -> type, count, (long) type.bytes() * count);
  }

  /** As above, for rows of one dtype that have {@code bytes} together. */
  public ByteBuffer appendMany(IntFunction<TensorType> types, int count, long bytes) {
    int start = reserve(bytes, types.apply(0).dtype().bytes());
    for (int row = 0, offset = start; row < count; row++) {
      TensorType type = types.apply(row);
      add(type, offset);
      offset += type.bytes();
    }
    return Objects.requireNonNull(data)
        .nioBuffer(start, (int) bytes)
        .order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Null stands for NULL. */
  public void append(@Nullable HeapTensor tensor) {
    if (tensor == null) {
      appendNull();
    } else {
      appendMany(tensor.type(), 1).put(tensor.data());
    }
  }

  /** Copies in all the rows of a column, which it borrows. */
  public void appendAll(TensorColumn column) {
    for (int row = 0; row < column.rows(); row++) {
      append(column, row);
    }
  }

  /** Copies in one row of a column, which it borrows. */
  public void append(TensorColumn column, int row) {
    if (column.isNull(row)) {
      appendNull();
    } else {
      appendMany(column.type(row), 1).put(column.elements(row));
    }
  }

  private int reserve(long bytes, int alignment) {
    long start = (end + alignment - 1L) / alignment * alignment;
    long needed = start + bytes;
    if (needed > TensorType.MAX_BYTES) {
      throw new IllegalStateException("a batch of " + needed + " bytes passes 2 GiB");
    }
    if (data == null) {
      data = memory.allocate(Math.max(needed, expectedBytes));
    } else if (needed > data.capacity()) {
      ArrowBuf larger = memory.allocate(Math.min(Math.max(needed, 2L * end), TensorType.MAX_BYTES));
      larger.setBytes(0, data, 0, end);
      data.close();
      data = larger;
    }
    end = (int) needed;
    return (int) start;
  }

  private void add(@Nullable TensorType type, int offset) {
    if (rows == types.length) {
      types = Arrays.copyOf(types, rows * 2);
      offsets = Arrays.copyOf(offsets, rows * 2);
    }
    types[rows] = type;
    offsets[rows++] = offset;
  }

  /** Hands the rows over, which ends this builder's use. The caller closes the column. */
  public TensorColumn build() {
    ArrowBuf built = data == null ? memory.allocate(0) : data;
    data = null;
    return new TensorColumn(built, new ColumnLayout(rows, types, offsets));
  }

  /** Releases rows that were never built. */
  @Override
  public void close() {
    if (data != null) {
      data.close();
      data = null;
    }
  }
}
