package io.sparktensor.spark.row.input;

import io.sparktensor.kernels.ir.TensorType;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** Reads one tensor column of rows where it lies, with the checks that the functions apply. */
public final class TensorField {
  private final int ordinal;
  private final StructReader reader;
  private final ValueCursor cell = new ValueCursor();

  public TensorField(StructType schema, int ordinal) {
    this.ordinal = ordinal;
    this.reader = new StructReader((StructType) schema.apply(ordinal).dataType());
  }

  /** Returns the type of this row's tensor, or null if it is NULL. Borrows the row. */
  public @Nullable TensorType read(InternalRow row) {
    cell.pointTo(row, ordinal);
    return cell.isNull() ? null : reader.read(cell);
  }

  /** Copies the elements of the tensor last read to the start of {@code target}. */
  public void copyTo(byte[] target) {
    reader.copyTo(target, Platform.BYTE_ARRAY_OFFSET);
  }

  /** Copies the elements of the tensor last read to memory off the heap. */
  public void copyTo(long address) {
    reader.copyTo(null, address);
  }
}
