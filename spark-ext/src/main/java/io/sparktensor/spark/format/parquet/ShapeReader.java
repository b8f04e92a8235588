package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.parquet.column.ColumnDescriptor;

/** Reads a list of axis lengths for each row. */
final class ShapeReader {
  private final Leaf leaf;
  private final int width;
  private final ByteBuffer lengths;

  ShapeReader(ColumnDescriptor column, Leaf leaf) {
    this.leaf = leaf;
    this.width = ChunkValues.width(column.getPrimitiveType());
    this.lengths = ByteBuffer.allocate(Shape.MAX_RANK * width).order(ByteOrder.LITTLE_ENDIAN);
  }

  static boolean reads(ColumnDescriptor column) {
    return column.getMaxRepetitionLevel() == 1
        && switch (column.getPrimitiveType().getPrimitiveTypeName()) {
          case INT32, INT64 -> true;
          default -> false;
        };
  }

  /** Passes a row whose tensor is NULL, whatever its shape. */
  void skip() throws IOException {
    readLengths();
  }

  Shape read() throws IOException {
    if (leaf.isNull()) {
      throw new TensorException("a tensor has data, but its shape is NULL");
    }
    long[] shape = new long[readLengths()];
    for (int axis = 0; axis < shape.length; axis++) {
      shape[axis] =
          width == Long.BYTES ? lengths.getLong(axis * width) : lengths.getInt(axis * width);
    }
    return Shape.ofLongs(shape);
  }

  private int readLengths() throws IOException {
    long rank = leaf.readList(width, lengths.clear());
    if (rank > Shape.MAX_RANK) {
      throw new TensorException(
          "a shape of %s axes is past the limit of %s".formatted(rank, Shape.MAX_RANK));
    }
    return (int) rank;
  }
}
