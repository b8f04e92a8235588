package io.sparktensor.gpu.batch;

import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.dialect.NativeMemory;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.stream.IntStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.memory.ForeignAllocation;
import org.apache.arrow.vector.BitVectorHelper;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.ipc.message.ArrowFieldNode;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/** The Arrow form of a tensor column, and results written in it. */
public final class ArrowTensors {
  public static final String DTYPE = "dtype";
  public static final String SHAPE = "shape";
  public static final String DATA = "data";

  private ArrowTensors() {}

  public static Field field(String name) {
    Field length = Field.nullable(ListVector.DATA_VECTOR_NAME, new ArrowType.Int(32, true));
    return new Field(
        name,
        FieldType.nullable(ArrowType.Struct.INSTANCE),
        List.of(
            Field.nullable(DTYPE, ArrowType.Utf8.INSTANCE),
            new Field(SHAPE, FieldType.nullable(ArrowType.List.INSTANCE), List.of(length)),
            Field.nullable(DATA, ArrowType.Binary.INSTANCE)));
  }

  /**
   * Writes one tensor column, or two as the values and indices of a top k. Borrows them, though the
   * vector may go on sharing their buffers. The caller closes the vector.
   */
  public static StructVector write(
      List<TensorColumn> parts, String name, BufferAllocator allocator, HostMemory memory) {
    boolean isPair = parts.size() > 1;
    Field field =
        isPair
            ? new Field(
                name,
                FieldType.nullable(ArrowType.Struct.INSTANCE),
                List.of(field("values"), field("indices")))
            : field(name);
    try (Scope scope = new Scope()) {
      StructVector result = scope.own((StructVector) field.createVector(allocator));
      for (int part = 0; part < parts.size(); part++) {
        StructVector tensors = isPair ? (StructVector) result.getChildByOrdinal(part) : result;
        writeTypes(parts.get(part), tensors);
        writeData(parts.get(part), (VarBinaryVector) tensors.getChild(DATA), memory);
      }
      TensorColumn first = parts.get(0);
      IntStream.range(0, first.rows())
          .filter(row -> !first.isNull(row))
          .forEach(result::setIndexDefined);
      result.setValueCount(first.rows());
      scope.release();
      return result;
    }
  }

  private static void writeTypes(TensorColumn column, StructVector struct) {
    VarCharVector dtypes = (VarCharVector) struct.getChild(DTYPE);
    ListVector shapes = (ListVector) struct.getChild(SHAPE);
    IntVector lengths = (IntVector) shapes.getDataVector();
    DType named = null;
    byte[] name = {};
    for (int row = 0; row < column.rows(); row++) {
      if (column.isNull(row)) {
        continue;
      }
      TensorType type = column.type(row);
      if (type.dtype() != named) {
        named = type.dtype();
        name = named.toString().getBytes(StandardCharsets.UTF_8);
      }
      struct.setIndexDefined(row);
      dtypes.setSafe(row, name);
      int start = shapes.startNewValue(row);
      for (int axis = 0; axis < type.shape().rank(); axis++) {
        lengths.setSafe(start + axis, type.shape().length(axis));
      }
      shapes.endValue(row, type.shape().rank());
    }
  }

  private static void writeData(TensorColumn column, VarBinaryVector data, HostMemory memory) {
    BufferAllocator allocator = data.getAllocator();
    int rows = column.rows();
    try (ArrowBuf validity = allocator.buffer((rows + 7L) / Byte.SIZE);
        ArrowBuf offsets = allocator.buffer((rows + 1L) * Integer.BYTES)) {
      validity.setZero(0, validity.capacity());
      offsets.setZero(0, offsets.capacity());
      int end = 0;
      int nulls = 0;
      boolean gapless = true;
      for (int row = 0; row < rows; row++) {
        if (column.isNull(row)) {
          nulls++;
        } else {
          BitVectorHelper.setBit(validity, row);
          gapless &= column.offset(row) == end;
          end += column.bytes(row);
        }
        offsets.setInt((row + 1L) * Integer.BYTES, end);
      }
      // Other allocators get a copy, or results that their owners keep would use up pinned memory.
      try (ArrowBuf cells =
          gapless && end > 0 && memory.backs(allocator)
              ? share(column, end, allocator)
              : copy(column, end, allocator)) {
        data.loadFieldBuffers(new ArrowFieldNode(rows, nulls), List.of(validity, offsets, cells));
      }
    }
  }

  /** Unlike a transfer of ownership, this obeys the allocator's limit and tells its listener. */
  private static ArrowBuf share(TensorColumn column, int bytes, BufferAllocator allocator) {
    try (Scope scope = new Scope()) {
      TensorColumn shared = scope.own(column.view(column));
      ArrowBuf cells =
          allocator.wrapForeignAllocation(
              new ForeignAllocation(bytes, shared.data().memoryAddress()) {
                @Override
                protected void release0() {
                  shared.close();
                }
              });
      scope.release();
      return cells;
    }
  }

  private static ArrowBuf copy(TensorColumn column, int bytes, BufferAllocator allocator) {
    ArrowBuf cells = allocator.buffer(bytes);
    long address = cells.memoryAddress();
    for (int row = 0; row < column.rows(); row++) {
      NativeMemory.copy(column.address(row), address, column.bytes(row));
      address += column.bytes(row);
    }
    return cells;
  }
}
