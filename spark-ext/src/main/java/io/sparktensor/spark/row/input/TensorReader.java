package io.sparktensor.spark.row.input;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.TensorType;
import org.apache.spark.sql.types.BinaryType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Reads one kind of SQL value as a tensor. */
interface TensorReader {
  /** Checks a cell that is not NULL. Returns its type, or null if it stands for a NULL tensor. */
  @Nullable TensorType read(ValueCursor cell);

  /** Copies the elements of the tensor last read, to memory as {@link Platform} addresses it. */
  void copyTo(@Nullable Object base, long offset);

  /** Returns a reader of binary values, nested arrays, decimals or tensor structs. */
  static TensorReader of(DataType type, @Nullable DType decimalsAs) {
    if (type instanceof StructType struct) {
      return FileStructReader.accepts(struct)
          ? new FileStructReader(struct)
          : new StructReader(struct);
    }
    return type instanceof BinaryType ? new BinaryReader() : new ArrayReader(type, decimalsAs);
  }
}
