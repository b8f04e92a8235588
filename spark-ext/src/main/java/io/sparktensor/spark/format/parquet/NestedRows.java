package io.sparktensor.spark.format.parquet;

import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.arrow.TensorLayout;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.jspecify.annotations.Nullable;

/**
 * Rows that have a level of lists for each axis. Only a row's end tells the length of its first
 * axis, so it is gathered on the heap.
 */
final class NestedRows implements TensorRows {
  private final TensorLayout tensor;
  private final Leaf leaf;
  private ByteBuffer row = ByteBuffer.allocate(0);

  NestedRows(TensorLayout tensor, Leaf leaf) {
    this.tensor = tensor;
    this.leaf = leaf;
  }

  @Override
  public @Nullable TensorType next() throws IOException {
    row.clear();
    if (leaf.isNull()) {
      leaf.readList(1, row);
      return null;
    }
    return tensor.logical(tensor.nestedShape(readList(0)));
  }

  /** Returns the length of the list of an axis that starts here. */
  private long readList(int axis) throws IOException {
    if (leaf.skipIfEmpty(axis)) {
      return 0;
    }
    if (axis == tensor.depth() - 1) {
      int width = tensor.dtype().bytes();
      reserve(Math.min(tensor.nestedLength(axis), leaf.entriesLeft()) * width);
      return leaf.readElements(width, row);
    }
    long length = 0;
    do {
      tensor.requireLength(axis + 1, readList(axis + 1));
      length++;
    } while (leaf.continues(axis));
    return length;
  }

  private void reserve(long bytes) {
    if (bytes > row.remaining()) {
      long needed = row.position() + bytes;
      UnsupportedFile.requireRoomForValue(needed);
      if (needed > TensorType.MAX_BYTES) {
        throw UnsupportedFile.of(
            "a tensor is past the limit of " + TensorType.MAX_BYTES + " bytes");
      }
      int capacity = (int) Math.min(2 * needed, TensorType.MAX_BYTES);
      row = ByteBuffer.allocate(capacity).order(ByteOrder.LITTLE_ENDIAN).put(row.flip());
    }
  }

  @Override
  public void copy(TensorType type, TensorColumnBuilder target, HostMemory memory) {
    target.appendMany(type, 1).put(0, row, 0, type.bytes());
  }
}
