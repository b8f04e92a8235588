package io.sparktensor.gpu.batch;

import io.sparktensor.kernels.ir.TensorType;
import java.util.Objects;
import org.apache.arrow.memory.ArrowBuf;
import org.jspecify.annotations.Nullable;

/**
 * Tensors that lie in row order in one Arrow buffer, each at a multiple of its element size. The
 * column holds one reference to the buffer until it is closed.
 */
public final class TensorColumn implements Feed {
  private final ArrowBuf data;
  private final int rows;
  private final @Nullable TensorType[] types;
  private final int[] offsets;
  private boolean closed;

  /** Takes one reference to {@code data}, and the arrays. A NULL row has no type. */
  public TensorColumn(ArrowBuf data, int rows, @Nullable TensorType[] types, int[] offsets) {
    this.data = data;
    this.rows = rows;
    this.types = types;
    this.offsets = offsets;
  }

  public int rows() {
    return rows;
  }

  @Override
  public boolean isNull(int row) {
    return types[row] == null;
  }

  /** Drops a row, before the column is handed on. */
  public void setNull(int row) {
    types[row] = null;
  }

  public TensorType type(int row) {
    return Objects.requireNonNull(types[row]);
  }

  /** Returns where a row starts in {@link #data}. For a NULL row, where the row before it ended. */
  public int offset(int row) {
    return offsets[row];
  }

  /** Returns the length of a row's data, or 0 for a NULL. */
  public int bytes(int row) {
    TensorType type = types[row];
    return type == null ? 0 : type.bytes();
  }

  public long address(int row) {
    return data.memoryAddress() + offsets[row];
  }

  /** Returns the buffer, which the caller borrows. */
  public ArrowBuf data() {
    return data;
  }

  /**
   * Returns the same rows, without a copy, as a column that outlives this one. The caller closes
   * it.
   */
  public TensorColumn retain() {
    data.getReferenceManager().retain();
    return new TensorColumn(data, rows, types, offsets);
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      data.close();
    }
  }
}
