package io.sparktensor.spark.format.parquet;

import io.sparktensor.gpu.batch.ArrowTensors;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.PrimitiveType.PrimitiveTypeName;
import org.jspecify.annotations.Nullable;

/** Rows of our own struct. As everywhere, one without data is a NULL tensor. */
final class StructRows implements TensorRows {
  /** Longer than any dtype's name, and short enough to quote in an error. */
  private static final int MAX_NAME_BYTES = 64;

  private final Leaf dtypes;
  private final ShapeReader shapes;
  private final Leaf cells;
  private @Nullable ByteBuffer cell;
  private byte[] lastName = new byte[0];
  private @Nullable TensorType lastType;

  private StructRows(Leaf dtypes, ShapeReader shapes, Leaf cells) {
    this.dtypes = dtypes;
    this.shapes = shapes;
    this.cells = cells;
  }

  /** Returns nothing if a column's leaves are not those of the struct. */
  static Optional<StoredTensors> stored(List<ColumnDescriptor> leaves) {
    ColumnDescriptor dtype = field(leaves, ArrowTensors.DTYPE);
    ColumnDescriptor shape = field(leaves, ArrowTensors.SHAPE);
    ColumnDescriptor data = field(leaves, ArrowTensors.DATA);
    if (leaves.size() != 3
        || dtype == null
        || shape == null
        || data == null
        || !isBinary(dtype)
        || !ShapeReader.reads(shape)
        || !isBinary(data)
        || data.getPrimitiveType().getLogicalTypeAnnotation() != null) {
      return Optional.empty();
    }
    return Optional.of(
        open ->
            new StructRows(
                open.apply(dtype), new ShapeReader(shape, open.apply(shape)), open.apply(data)));
  }

  /** Finds the leaf below a struct's field. */
  static @Nullable ColumnDescriptor field(List<ColumnDescriptor> leaves, String name) {
    return leaves.stream()
        .filter(leaf -> leaf.getPath().length > 1 && leaf.getPath()[1].equals(name))
        .findFirst()
        .orElse(null);
  }

  private static boolean isBinary(ColumnDescriptor leaf) {
    return leaf.getPath().length == 2
        && leaf.getMaxRepetitionLevel() == 0
        && leaf.getPrimitiveType().getPrimitiveTypeName() == PrimitiveTypeName.BINARY;
  }

  @Override
  public @Nullable TensorType next() throws IOException {
    ByteBuffer name = dtypes.readBinary();
    ByteBuffer data = cells.readBinary();
    cell = data;
    if (data == null) {
      shapes.skip();
      return null;
    }
    if (name == null) {
      throw new TensorException("a tensor has data, but its dtype is NULL");
    }
    TensorType type = type(name, shapes.read());
    type.requireBytes(data.remaining());
    return type;
  }

  private TensorType type(ByteBuffer name, Shape shape) {
    if (lastType == null
        || !lastType.shape().equals(shape)
        || !name.equals(ByteBuffer.wrap(lastName))) {
      lastName = new byte[Math.min(name.remaining(), MAX_NAME_BYTES)];
      name.get(name.position(), lastName);
      lastType = new TensorType(DType.of(new String(lastName, StandardCharsets.UTF_8)), shape);
    }
    return lastType;
  }

  @Override
  public void copy(TensorType type, TensorColumnBuilder target, HostMemory memory) {
    ByteBuffer data = Objects.requireNonNull(cell);
    target.appendMany(type, 1).put(0, data, data.position(), type.bytes());
  }
}
