package io.sparktensor.gpu.batch;

import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.dialect.NativeMemory;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.ReferenceManager;
import org.apache.arrow.vector.IntVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VarCharVector;
import org.apache.arrow.vector.complex.ListVector;
import org.apache.arrow.vector.complex.StructVector;
import org.jspecify.annotations.Nullable;

/**
 * Checks the rows of an Arrow vector and gives them as a column: in place where the device can read
 * them there, else copied. The caller closes the column, which borrows the vector.
 */
final class ArrowInput {
  private final String name;
  private final VarBinaryVector cells;
  private final @Nullable TensorType[] types;

  /** What each row's address must be a multiple of, if its elements are smaller. */
  private final int minAlignment;

  private ArrowInput(String name, VarBinaryVector cells, int rows, int minAlignment) {
    this.name = name;
    this.cells = cells;
    this.types = new TensorType[rows];
    this.minAlignment = minAlignment;
  }

  static TensorColumn tensors(StructVector struct, int rows, HostMemory memory) {
    if (!(struct.getChild(ArrowTensors.DTYPE) instanceof VarCharVector dtypes
        && struct.getChild(ArrowTensors.SHAPE) instanceof ListVector shapes
        && shapes.getDataVector() instanceof IntVector lengths
        && struct.getChild(ArrowTensors.DATA) instanceof VarBinaryVector data)) {
      throw new TensorException(
          "column " + struct.getField() + " is not " + ArrowTensors.field(struct.getName()));
    }
    ArrowInput input = new ArrowInput(struct.getName(), data, rows, 1);
    TensorType type = null;
    for (int row = 0; row < rows; row++) {
      if (struct.isNull(row)) {
        continue;
      }
      if (dtypes.isNull(row) || shapes.isNull(row) || data.isNull(row)) {
        throw new TensorException(
            "row " + row + " of column " + struct.getName() + " has a NULL field");
      }
      int start = shapes.getElementStartIndex(row);
      int rank = shapes.getElementEndIndex(row) - start;
      if (type == null
          || !names(dtypes, row, type.dtype())
          || !holds(lengths, start, rank, type.shape())) {
        int[] shape = new int[rank];
        Arrays.setAll(shape, axis -> length(lengths, start + axis));
        DType dtype = DType.of(new String(dtypes.get(row), StandardCharsets.UTF_8));
        type = new TensorType(dtype, Shape.of(shape));
      }
      type.requireBytes(data.getValueLength(row));
      input.types[row] = type;
    }
    return input.column(memory);
  }

  /** Reads binary cells as uint8 vectors, aligned for whichever dtype they will be read as. */
  static TensorColumn binary(VarBinaryVector cells, int rows, HostMemory memory) {
    ArrowInput input = new ArrowInput(cells.getName(), cells, rows, Long.BYTES);
    TensorType type = null;
    for (int row = 0; row < rows; row++) {
      if (!cells.isNull(row)) {
        int bytes = cells.getValueLength(row);
        if (type == null || type.bytes() != bytes) {
          type = new TensorType(DType.UINT8, Shape.of(bytes));
        }
        input.types[row] = type;
      }
    }
    return input.column(memory);
  }

  private static boolean names(VarCharVector dtypes, int row, DType dtype) {
    String name = dtype.toString();
    long start = dtypes.getStartOffset(row);
    boolean same = dtypes.getEndOffset(row) - start == name.length();
    for (int i = 0; same && i < name.length(); i++) {
      same = dtypes.getDataBuffer().getByte(start + i) == name.charAt(i);
    }
    return same;
  }

  private static boolean holds(IntVector lengths, int start, int rank, Shape shape) {
    boolean same = rank == shape.rank();
    for (int axis = 0; same && axis < rank; axis++) {
      same = length(lengths, start + axis) == shape.length(axis);
    }
    return same;
  }

  private static int length(IntVector lengths, int index) {
    return lengths.isNull(index) ? -1 : lengths.get(index);
  }

  private TensorColumn column(HostMemory memory) {
    ArrowBuf buffer = cells.getDataBuffer();
    long bytes = 0;
    long end = 0;
    boolean aligned = true;
    for (int row = 0; row < types.length; row++) {
      TensorType type = types[row];
      if (type == null) {
        continue;
      }
      long start = cells.getStartOffset(row);
      // Arrow's own bounds checks can be switched off, and kernels have none.
      if (start < end || start + type.bytes() > buffer.capacity()) {
        throw new TensorException(
            "row %s of column %s takes bytes %s to %s, but only %s to %s are left in its buffer"
                .formatted(row, name, start, start + type.bytes(), end, buffer.capacity()));
      }
      end = start + type.bytes();
      bytes += type.bytes();
      aligned &= ((buffer.memoryAddress() + start) & (alignment(type) - 1)) == 0;
    }
    if (aligned && bytes > 0 && end <= TensorType.MAX_BYTES && memory.isReadInPlace(buffer)) {
      return inPlace(buffer);
    }
    return copy(memory, aligned ? end - firstStart() : bytes + (long) types.length * Long.BYTES);
  }

  private int alignment(TensorType type) {
    return Math.max(minAlignment, type.dtype().bytes());
  }

  private int firstStart() {
    for (int row = 0; row < types.length; row++) {
      if (types[row] != null) {
        return cells.getStartOffset(row);
      }
    }
    return 0;
  }

  /**
   * A slice can start anywhere, but offsets must be aligned as addresses are. So the column starts
   * a little before it, which is within the same page.
   */
  private TensorColumn inPlace(ArrowBuf buffer) {
    int lead = (int) (buffer.memoryAddress() & (HostMemory.ALIGNMENT - 1));
    int[] offsets = new int[types.length];
    int end = lead + firstStart();
    for (int row = 0; row < types.length; row++) {
      TensorType type = types[row];
      offsets[row] = type == null ? end : lead + cells.getStartOffset(row);
      end = offsets[row] + (type == null ? 0 : type.bytes());
    }
    ArrowBuf borrowed =
        new ArrowBuf(ReferenceManager.NO_OP, null, end, buffer.memoryAddress() - lead);
    return new TensorColumn(borrowed, new ColumnLayout(types.length, types, offsets));
  }

  private TensorColumn copy(HostMemory memory, long expectedBytes) {
    try (TensorColumnBuilder builder = new TensorColumnBuilder(memory, expectedBytes)) {
      for (int row = 0; row < types.length; row++) {
        TensorType type = types[row];
        if (type == null) {
          builder.appendNull();
        } else {
          NativeMemory.copy(
              cells.getDataBufferAddress() + cells.getStartOffset(row),
              builder.append(type, alignment(type)),
              type.bytes());
        }
      }
      return builder.build();
    }
  }
}
