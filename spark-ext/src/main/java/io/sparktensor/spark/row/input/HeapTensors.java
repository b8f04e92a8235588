package io.sparktensor.spark.row.input;

import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.TensorType;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.Platform;
import org.jspecify.annotations.Nullable;

/** Reads one SQL value as a tensor on the heap, with the checks that a batch's rows get. */
public final class HeapTensors {
  private HeapTensors() {}

  /** Returns null if the value, an array or a tensor struct, stands for a NULL tensor. */
  public static @Nullable HeapTensor read(Object value, DataType sqlType) {
    return read(value, TensorReader.of(sqlType, null));
  }

  /** As {@link #read}, for many values of one type. Not thread-safe. */
  public static Function<Object, @Nullable HeapTensor> reader(DataType sqlType) {
    TensorReader reader = TensorReader.of(sqlType, null);
    return value -> read(value, reader);
  }

  /** Reads and checks each element of an array. Returns null if one of them is NULL. */
  public static @Nullable List<HeapTensor> readAll(ArrayData array, ArrayType sqlType) {
    DataType element = sqlType.elementType();
    List<HeapTensor> tensors = new ArrayList<>();
    TensorReader reader = null;
    for (int index = 0; index < array.numElements(); index++) {
      if (!array.isNullAt(index)) {
        reader = reader == null ? TensorReader.of(element, null) : reader;
        HeapTensor tensor = read(array.get(index, element), reader);
        if (tensor != null) {
          tensors.add(tensor);
        }
      }
    }
    return tensors.size() == array.numElements() ? tensors : null;
  }

  static @Nullable HeapTensor read(Object value, TensorReader reader) {
    ValueCursor cell = new ValueCursor();
    cell.pointTo(new GenericInternalRow(new Object[] {value}), 0);
    TensorType type = reader.read(cell);
    if (type == null) {
      return null;
    }
    byte[] data = Heap.allocate(type.bytes(), "a tensor");
    reader.copyTo(data, Platform.BYTE_ARRAY_OFFSET);
    return new HeapTensor(type, data);
  }
}
