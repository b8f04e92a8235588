package io.sparktensor.spark.format.parquet;

import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.arrow.TensorLayout;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.parquet.column.ColumnDescriptor;
import org.apache.parquet.schema.PrimitiveType;
import org.jspecify.annotations.Nullable;

/** Rows of an extension type of tensors whose elements are one list. */
final class ListRows implements TensorRows {
  private final TensorLayout tensor;
  private final Leaf elements;
  private final @Nullable ShapeReader shapes;
  private Shape stored = Shape.SCALAR;
  private @Nullable TensorType lastType;

  private ListRows(TensorLayout tensor, Leaf elements, @Nullable ShapeReader shapes) {
    this.tensor = tensor;
    this.elements = elements;
    this.shapes = shapes;
  }

  /** Checks that a column's leaves can hold what the Arrow schema says of it. */
  static StoredTensors stored(TensorLayout tensor, List<ColumnDescriptor> leaves) {
    boolean isStruct = tensor.storage() == TensorLayout.Storage.STRUCT;
    ColumnDescriptor data = isStruct ? StructRows.field(leaves, "data") : leaves.get(0);
    ColumnDescriptor shape = isStruct ? StructRows.field(leaves, "shape") : null;
    if (data == null
        || leaves.size() != (shape == null ? 1 : 2)
        || data.getMaxRepetitionLevel() != tensor.depth()
        || !holds(data.getPrimitiveType(), tensor.dtype())
        || !(shape == null ? !isStruct : ShapeReader.reads(shape))) {
      throw new TensorException(
          "it is declared to hold tensors of %s, but is stored as %s"
              .formatted(tensor.dtype(), leaves));
    }
    if (!isStruct && tensor.storage() != TensorLayout.Storage.FLAT) {
      return open -> new NestedRows(tensor, open.apply(data));
    }
    return open ->
        new ListRows(
            tensor,
            open.apply(data),
            shape == null ? null : new ShapeReader(shape, open.apply(shape)));
  }

  private static boolean holds(PrimitiveType type, DType dtype) {
    boolean integer = dtype.isSignedInteger() || dtype.isUnsignedInteger();
    return switch (type.getPrimitiveTypeName()) {
      case BOOLEAN -> dtype == DType.BOOL;
      case INT32 -> (integer && dtype.bytes() <= Integer.BYTES) || dtype == DType.BFLOAT16;
      // Version 1 of the format has no unsigned 32-bit integer.
      case INT64 -> (integer && dtype.bytes() == Long.BYTES) || dtype == DType.UINT32;
      case FLOAT -> dtype == DType.FLOAT32;
      case DOUBLE -> dtype == DType.FLOAT64;
      case FIXED_LEN_BYTE_ARRAY -> dtype == DType.FLOAT16 && type.getTypeLength() == Short.BYTES;
      case BINARY, INT96 -> false;
    };
  }

  @Override
  public @Nullable TensorType next() throws IOException {
    if (elements.isNull()) {
      countElements();
      if (shapes != null) {
        shapes.skip();
      }
      return null;
    }
    Shape shape = shapes == null ? tensor.shape() : shapes.read();
    if (lastType == null || !shape.equals(stored)) {
      stored = shape;
      lastType = tensor.logical(shape);
    }
    if (shape.size() > elements.entriesLeft()) {
      throw unfilled(countElements());
    }
    return lastType;
  }

  private long countElements() throws IOException {
    return elements.readList(1, ByteBuffer.allocate(0));
  }

  @Override
  public void copy(TensorType type, TensorColumnBuilder target, HostMemory memory)
      throws IOException {
    if (!tensor.isPermuted()) {
      fill(target.appendMany(type, 1));
      return;
    }
    try (ArrowBuf staged = memory.allocate(type.bytes())) {
      fill(staged.nioBuffer(0, type.bytes()).order(ByteOrder.LITTLE_ENDIAN));
      tensor.permute(stored, staged.memoryAddress(), target.append(type));
    }
  }

  private void fill(ByteBuffer row) throws IOException {
    long count = elements.readList(tensor.dtype().bytes(), row);
    if (count != stored.size()) {
      throw unfilled(count);
    }
  }

  private TensorException unfilled(long count) {
    return new TensorException(
        "shape %s has %s elements, but the data has %s".formatted(stored, stored.size(), count));
  }
}
