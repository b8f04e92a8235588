package io.sparktensor.spark.format.hdf5;

import static io.sparktensor.spark.format.hdf5.Fields.skip;
import static io.sparktensor.spark.format.hdf5.Fields.unsigned;
import static io.sparktensor.spark.format.hdf5.Hdf5File.damaged;

import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/**
 * The index that HDF5 writes by default: a version 1 B-tree. A key has the chunk's size, its mask,
 * and its origin in elements, with one more axis for an element's bytes.
 */
final class OldChunkIndex implements ChunkIndex {
  private static final int ORIGIN_OFFSET = 8;

  private final Hdf5File file;
  private final BTree1 tree;
  private final int[] lengths;

  OldChunkIndex(Hdf5File file, long root, TensorType chunk) {
    this.file = file;
    this.lengths = chunk.shape().toInts();
    this.tree = new BTree1(file, root, ORIGIN_OFFSET + Long.BYTES * (lengths.length + 1));
  }

  @Override
  public @Nullable Chunk find(long[] position) {
    long[] origin = new long[lengths.length + 1];
    for (int axis = 0; axis < lengths.length; axis++) {
      origin[axis] = position[axis] * lengths[axis];
    }
    ByteBuffer key =
        tree.find(each -> ChunkIndex.compare(skip(each, ORIGIN_OFFSET), origin), this::check);
    if (key == null) {
      return null;
    }
    long bytes = unsigned(key, 4);
    int skipped = key.getInt();
    return new Chunk(file.address(skip(key, tree.keyBytes() - ORIGIN_OFFSET)), bytes, skipped);
  }

  /** A damaged key would otherwise pass for a chunk that was never written. */
  private void check(ByteBuffer entries) {
    long[] previous = new long[0];
    while (entries.hasRemaining()) {
      long[] origin = new long[lengths.length + 1];
      skip(entries, ORIGIN_OFFSET);
      boolean isOnGrid = true;
      for (int axis = 0; axis < origin.length; axis++) {
        origin[axis] = entries.getLong();
        isOnGrid &= axis == lengths.length || origin[axis] % lengths[axis] == 0;
      }
      if (!isOnGrid || Arrays.compareUnsigned(previous, origin) >= 0) {
        throw damaged("the index has a chunk out of place", tree.root());
      }
      skip(entries, file.getSizeOfOffsets());
      previous = origin;
    }
  }
}
