package io.sparktensor.spark.format.hdf5;

import io.sparktensor.gpu.bytes.ByteOrders;
import io.sparktensor.gpu.bytes.ByteSlice;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.store.ChunkedArray;
import io.sparktensor.spark.format.store.Elements;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** Finds, reads and unpacks the chunks of one array. */
final class ChunkedDataset implements ChunkedArray {
  private final Hdf5File file;
  private final ChunkIndex index;
  private final Filters filters;
  private final boolean filtersEdges;
  private final TensorType type;
  private final long[] shape;
  private final ByteOrder order;
  private final byte[] fill;

  ChunkedDataset(
      Hdf5File file,
      ChunkIndex index,
      Filters filters,
      boolean filtersEdges,
      TensorType type,
      long[] shape,
      ByteOrder order,
      byte[] fill) {
    this.file = file;
    this.index = index;
    this.filters = filters;
    this.filtersEdges = filtersEdges;
    this.type = type;
    this.shape = shape;
    this.order = order;
    this.fill = fill;
  }

  @Override
  public TensorType chunkType() {
    return type;
  }

  @Override
  public void read(long[] position, byte[] target) throws IOException {
    boolean isOutside = false;
    boolean isEdge = false;
    for (int axis = 0; axis < shape.length; axis++) {
      long left = shape[axis] - position[axis] * type.shape().length(axis);
      isOutside |= left <= 0;
      isEdge |= left < type.shape().length(axis);
    }
    try {
      ChunkIndex.Chunk chunk =
          isOutside ? null : Hdf5File.<ChunkIndex.@Nullable Chunk>parse(() -> index.find(position));
      if (chunk == null || chunk.address() < 0) {
        Elements.fill(target, fill);
      } else {
        file.requireRange(chunk.address(), chunk.bytes());
        filters.unpack(
            new ByteSlice(file.source, chunk.address(), chunk.bytes()),
            isEdge && !filtersEdges ? -1 : chunk.skippedFilters(),
            target);
      }
    } catch (TensorException e) {
      throw new TensorException(
          "chunk %s: %s".formatted(Arrays.toString(position), e.getMessage()), e);
    }
    if (order.equals(ByteOrder.BIG_ENDIAN)) {
      ByteOrders.swap(ByteBuffer.wrap(target), fill.length);
    }
  }
}
