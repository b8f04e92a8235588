package io.sparktensor.spark.format.hdf5;

import static io.sparktensor.spark.format.hdf5.Fields.skip;
import static io.sparktensor.spark.format.hdf5.Fields.unsigned;

import io.jhdf.object.message.DataLayoutMessage;
import io.jhdf.object.message.DataLayoutMessage.ChunkedDataLayoutMessage;
import io.jhdf.object.message.DataLayoutMessage.ChunkedDataLayoutMessageV4;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/** Says where a chunk is stored. It reads only the nodes that lead to that chunk. */
interface ChunkIndex {
  /** Returns null, or a chunk with the address -1, for one that was never written. */
  @Nullable Chunk find(long[] position);

  /** {@code skippedFilters} has a bit for each filter, from the lowest. */
  record Chunk(long address, long bytes, int skippedFilters) {}

  /** How the newer indexes store a chunk: with its size and its mask only if it has filters. */
  record Entries(Hdf5File file, int chunkBytes, boolean areFiltered) {
    Chunk read(ByteBuffer bytes, int entryBytes) {
      int rest = entryBytes - file.getSizeOfOffsets();
      if (areFiltered ? rest <= Integer.BYTES : rest != 0) {
        throw new TensorException("the index of chunks does not suit the array's filters");
      }
      long address = file.address(bytes);
      return areFiltered
          ? new Chunk(address, unsigned(bytes, rest - Integer.BYTES), bytes.getInt())
          : new Chunk(address, chunkBytes, 0);
    }
  }

  static ChunkIndex of(
      Hdf5File file,
      DataLayoutMessage layout,
      TensorType chunk,
      long[] maxShape,
      boolean isFiltered) {
    if (layout instanceof ChunkedDataLayoutMessage old) {
      long root = file.address(old.getBTreeAddress());
      return root < 0 ? position -> null : new OldChunkIndex(file, root, chunk);
    }
    ChunkedDataLayoutMessageV4 newer = (ChunkedDataLayoutMessageV4) layout;
    long address = file.address(newer.getAddress());
    if (address < 0) {
      return position -> null;
    }
    Entries entries = new Entries(file, chunk.bytes(), isFiltered);
    return switch (newer.getIndexingType()) {
      case ChunkedDataLayoutMessageV4.SINGLE_CHUNK_INDEX -> {
        Chunk only =
            newer.isFilteredSingleChunk()
                ? new Chunk(
                    address,
                    newer.getSizeOfFilteredSingleChunk(),
                    (int)
                        Arrays.stream(newer.getFilterMaskFilteredSingleChunk().toLongArray()).sum())
                : new Chunk(address, chunk.bytes(), 0);
        yield position -> only;
      }
      case ChunkedDataLayoutMessageV4.IMPLICIT_INDEX -> {
        ToLongFunction<long[]> number = numbering(file, chunk.shape(), maxShape);
        yield position ->
            new Chunk(
                Math.addExact(
                    address, Math.multiplyExact(number.applyAsLong(position), chunk.bytes())),
                chunk.bytes(),
                0);
      }
      case ChunkedDataLayoutMessageV4.FIXED_ARRAY_INDEX ->
          new FixedArray(entries, address, numbering(file, chunk.shape(), maxShape));
      case ChunkedDataLayoutMessageV4.EXTENSIBLE_ARRAY_INDEX ->
          new ExtensibleArray(entries, address, numbering(file, chunk.shape(), maxShape));
      default -> inTree(entries, new BTree2(file, address));
    };
  }

  /** Each record is an entry, and then its chunk's position. */
  private static ChunkIndex inTree(Entries entries, BTree2 tree) {
    return position -> {
      int entryBytes = tree.recordBytes - Long.BYTES * position.length;
      ByteBuffer found = tree.find(each -> compare(skip(each, entryBytes), position));
      return found == null ? null : entries.read(found, entryBytes);
    };
  }

  /** Compares the coordinates at a buffer's position with others, the first axis first. */
  static int compare(ByteBuffer stored, long[] wanted) {
    int sign = 0;
    for (int axis = 0; sign == 0 && axis < wanted.length; axis++) {
      sign = Long.compareUnsigned(stored.getLong(), wanted[axis]);
    }
    return sign;
  }

  /**
   * Numbers chunks in row-major order within the largest shape that the array may grow to. An
   * unlimited axis counts as the first.
   */
  private static ToLongFunction<long[]> numbering(Hdf5File file, Shape chunk, long[] maxShape) {
    long[] strides = new long[maxShape.length];
    long stride = 1;
    for (int axis = strides.length - 1; axis >= 0; axis--) {
      if (!file.isUnlimited(maxShape[axis])) {
        strides[axis] = stride;
        stride = Math.multiplyExact(stride, -Math.floorDiv(-maxShape[axis], chunk.length(axis)));
      }
    }
    for (int axis = 0; axis < strides.length; axis++) {
      if (file.isUnlimited(maxShape[axis])) {
        strides[axis] = stride;
      }
    }
    return position -> {
      long number = 0;
      for (int axis = 0; axis < strides.length; axis++) {
        number = Math.addExact(number, Math.multiplyExact(position[axis], strides[axis]));
      }
      return number;
    };
  }
}
