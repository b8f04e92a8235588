package io.sparktensor.gpu.batch;

import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.util.MemoryUtil;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/** Moves tensors between Arrow's struct vectors and a device's host memory, with one copy. */
public final class ArrowTensors {
  private ArrowTensors() {}

  public static Field field(String name) {
    Field length = Field.nullable(ListVector.DATA_VECTOR_NAME, new ArrowType.Int(32, true));
    return new Field(
        name,
        FieldType.nullable(ArrowType.Struct.INSTANCE),
        List.of(
            Field.nullable("dtype", ArrowType.Utf8.INSTANCE),
            new Field("shape", FieldType.nullable(ArrowType.List.INSTANCE), List.of(length)),
            Field.nullable("data", ArrowType.Binary.INSTANCE)));
  }

  /** Checks each row. The caller closes the column. */
  static TensorColumn read(StructVector struct, int rows, HostMemory memory) {
    if (!(struct.getChild("dtype") instanceof VarCharVector dtypes
        && struct.getChild("shape") instanceof ListVector shapes
        && shapes.getDataVector() instanceof IntVector lengths
        && struct.getChild("data") instanceof VarBinaryVector data)) {
      throw new TensorException(
          "column " + struct.getField() + " is not " + field(struct.getName()));
    }
    try (TensorColumnBuilder builder =
        new TensorColumnBuilder(memory, data.getDataBuffer().capacity())) {
      for (int row = 0; row < rows; row++) {
        if (struct.isNull(row)) {
          builder.appendNull();
          continue;
        }
        if (dtypes.isNull(row) || shapes.isNull(row) || data.isNull(row)) {
          throw new TensorException(
              "row " + row + " of column " + struct.getName() + " has a NULL field");
        }
        int start = shapes.getElementStartIndex(row);
        int[] shape = new int[shapes.getElementEndIndex(row) - start];
        Arrays.setAll(shape, axis -> lengths.isNull(start + axis) ? -1 : lengths.get(start + axis));
        TensorType type =
            new TensorType(
                DType.of(new String(dtypes.get(row), StandardCharsets.UTF_8)), Shape.of(shape));
        type.requireBytes(data.getValueLength(row));
        copy(data, row, builder.append(type));
      }
      return builder.build();
    }
  }

  /** Reads binary cells as uint8 vectors. The caller closes the column. */
  static TensorColumn readBinary(VarBinaryVector cells, int rows, HostMemory memory) {
    try (TensorColumnBuilder builder =
        new TensorColumnBuilder(memory, cells.getDataBuffer().capacity())) {
      for (int row = 0; row < rows; row++) {
        if (cells.isNull(row)) {
          builder.appendNull();
        } else {
          copy(
              cells,
              row,
              builder.append(
                  new TensorType(DType.UINT8, Shape.of(cells.getValueLength(row))), Long.BYTES));
        }
      }
      return builder.build();
    }
  }

  private static void copy(VarBinaryVector cells, int row, long address) {
    cells.getDataBuffer().checkBytes(cells.getStartOffset(row), cells.getEndOffset(row));
    MemoryUtil.copyMemory(
        cells.getDataBufferAddress() + cells.getStartOffset(row),
        address,
        cells.getValueLength(row));
  }

  /** Borrows the column. The caller closes the vector. */
  public static StructVector write(TensorColumn column, String name, BufferAllocator allocator) {
    try (Scope scope = new Scope()) {
      StructVector struct = scope.own((StructVector) field(name).createVector(allocator));
      VarCharVector dtypes = (VarCharVector) struct.getChild("dtype");
      ListVector shapes = (ListVector) struct.getChild("shape");
      IntVector lengths = (IntVector) shapes.getDataVector();
      VarBinaryVector data = (VarBinaryVector) struct.getChild("data");
      data.allocateNew(
          IntStream.range(0, column.rows()).mapToLong(column::bytes).sum(),
          Math.max(column.rows(), 1));
      int end = 0;
      for (int row = 0; row < column.rows(); row++) {
        if (!column.isNull(row)) {
          TensorType type = column.type(row);
          struct.setIndexDefined(row);
          dtypes.setSafe(row, type.dtype().toString().getBytes(StandardCharsets.UTF_8));
          int start = shapes.startNewValue(row);
          for (int axis = 0; axis < type.shape().rank(); axis++) {
            lengths.setSafe(start + axis, type.shape().length(axis));
          }
          shapes.endValue(row, type.shape().rank());
          data.getDataBuffer().setBytes(end, column.data(), column.offset(row), type.bytes());
          BitVectorHelper.setBit(data.getValidityBuffer(), row);
          end += type.bytes();
        }
        data.getOffsetBuffer().setInt((row + 1L) * Integer.BYTES, end);
      }
      data.setLastSet(column.rows() - 1);
      struct.setValueCount(column.rows());
      scope.release();
      return struct;
    }
  }
}
