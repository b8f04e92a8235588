package io.sparktensor.spark.catalyst.feed;

import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.HeapTensor;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** Reads one SQL value as a tensor on the heap, with the checks that a batch's rows get. */
public final class HeapTensors {
  private HeapTensors() {}

  /** Returns null if the value, an array or a tensor struct, stands for a NULL tensor. */
  public static @Nullable HeapTensor read(Object value, DataType sqlType) {
    Cell cell = new Cell();
    cell.pointTo(new GenericInternalRow(new Object[] {value}), 0);
    TensorReader reader =
        sqlType instanceof ArrayType array
            ? new ArrayReader(array, null)
            : new StructReader((StructType) sqlType);
    TensorType type = reader.read(cell);
    if (type == null) {
      return null;
    }
    byte[] data = new byte[type.bytes()];
    reader.copyTo(data, Platform.BYTE_ARRAY_OFFSET);
    return new HeapTensor(type, data);
  }
}
