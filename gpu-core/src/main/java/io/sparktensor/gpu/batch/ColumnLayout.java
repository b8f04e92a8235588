package io.sparktensor.gpu.batch;

import io.sparktensor.kernels.ir.TensorType;
import java.util.Arrays;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * The type of each tensor of a column, and its place in the column's buffer. On its own this is a
 * column that lies on the device; a {@link TensorColumn} adds a buffer on the host.
 */
public sealed class ColumnLayout implements BatchColumn permits TensorColumn {
  private final int rows;
  private final @Nullable TensorType[] types;
  private final int[] offsets;
  private final int first;

  /** Takes the arrays. A NULL row has no type. */
  public ColumnLayout(int rows, @Nullable TensorType[] types, int[] offsets) {
    this.rows = rows;
    this.types = types;
    this.offsets = offsets;
    this.first = 0;
  }

  ColumnLayout(ColumnLayout whole, int from, int rows) {
    this.rows = rows;
    this.types = whole.types;
    this.offsets = whole.offsets;
    this.first = whole.first + from;
  }

  /** Lays tensors out in row order, each at a multiple of its element size. Takes the array. */
  public static ColumnLayout of(@Nullable TensorType[] types) {
    int[] offsets = new int[types.length];
    long end = 0;
    for (int row = 0; row < offsets.length; row++) {
      TensorType type = types[row];
      int alignment = type == null ? 1 : type.dtype().bytes();
      offsets[row] = Math.toIntExact((end + alignment - 1) & -alignment);
      end = offsets[row] + (type == null ? 0L : type.bytes());
    }
    return new ColumnLayout(offsets.length, types, offsets);
  }

  public int rows() {
    return rows;
  }

  @Override
  public boolean isNull(int row) {
    return types[first + row] == null;
  }

  /** Drops a row, before the column is handed on. */
  public void setNull(int row) {
    types[first + row] = null;
  }

  public TensorType type(int row) {
    return Objects.requireNonNull(types[first + row]);
  }

  /** Returns where a row starts. A NULL row lies between its neighbours. */
  public int offset(int row) {
    return offsets[first + row];
  }

  /** Returns the length of a row's data, or 0 for a NULL. */
  public int bytes(int row) {
    TensorType type = types[first + row];
    return type == null ? 0 : type.bytes();
  }

  /** Returns how long the buffer must be. */
  public long end() {
    long end = 0;
    for (int row = 0; row < rows; row++) {
      end = Math.max(end, (long) offset(row) + bytes(row));
    }
    return end;
  }

  /**
   * Tells whether the first {@code count} rows, which have one type, follow each other without a
   * gap.
   */
  public boolean isPacked(int count) {
    for (int row = 1; row < count; row++) {
      if (offset(row) != offset(0) + (long) row * bytes(0)) {
        return false;
      }
    }
    return true;
  }

  /** Returns the places of the first rows, without the buffer. */
  public final ColumnLayout layout(int count) {
    return new ColumnLayout(this, 0, count);
  }

  @Override
  public ColumnLayout slice(int from, int rows) {
    return new ColumnLayout(this, from, rows);
  }

  /** Returns the same tensors at other places. Takes the array. */
  public ColumnLayout movedTo(int[] places) {
    return new ColumnLayout(rows, Arrays.copyOfRange(types, first, first + rows), places);
  }

  /** Returns the rows whose numbers are the first {@code count} of {@code selected}. */
  public ColumnLayout select(int[] selected, int count) {
    ColumnLayout chosen = new ColumnLayout(count, new TensorType[count], new int[count]);
    for (int row = 0; row < count; row++) {
      chosen.types[row] = types[first + selected[row]];
      chosen.offsets[row] = offset(selected[row]);
    }
    return chosen;
  }
}
