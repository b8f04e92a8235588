package io.sparktensor.spark.catalyst.feed;

import io.sparktensor.kernels.ir.TensorType;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/** Reads one kind of SQL value as a tensor. */
interface TensorReader {
  /** Checks a cell that is not NULL. Returns its type, or null if it stands for a NULL tensor. */
  @Nullable TensorType read(Cell cell);

  /** Copies the elements of the tensor last read, to memory as {@link Platform} addresses it. */
  void copyTo(@Nullable Object base, long offset);

  /** Returns a reader of binary values, of nested arrays or of tensor structs. */
  static TensorReader of(DataType type) {
    if (type instanceof StructType struct) {
      return new StructReader(struct);
    }
    return type instanceof ArrayType array ? new ArrayReader(array) : new BinaryReader();
  }
}
