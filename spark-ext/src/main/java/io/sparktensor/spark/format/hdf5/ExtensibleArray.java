package io.sparktensor.spark.format.hdf5;

import static io.sparktensor.spark.format.hdf5.Fields.log2;
import static io.sparktensor.spark.format.hdf5.Fields.skip;
import static io.sparktensor.spark.format.hdf5.Fields.u8;
import static io.sparktensor.spark.format.hdf5.Hdf5File.CHECKSUM_BYTES;

import java.nio.ByteBuffer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The index of an array with one unlimited axis. The first entries lie in its index block. The rest
 * lie in data blocks, which form levels that each hold twice as many as the last. The index block
 * points to the data blocks of the first levels, and to a super block for each later level.
 */
final class ExtensibleArray implements ChunkIndex {
  private final Hdf5File file;
  private final Entries entries;
  private final ToLongFunction<long[]> numbering;
  private final int entryBytes;
  private final int numberBits;
  private final int firstEntries;
  private final int shortestBlock;
  private final int directLevels;
  private final long pageLength;
  private final long indexBlock;

  ExtensibleArray(Entries entries, long address, ToLongFunction<long[]> numbering) {
    this.file = entries.file();
    this.entries = entries;
    this.numbering = numbering;
    ByteBuffer header =
        skip(
            file.checksummed(
                address, 12 + 6L * file.getSizeOfLengths() + file.getSizeOfOffsets(), "EAHD"),
            2);
    this.entryBytes = u8(header);
    this.numberBits = u8(header);
    this.firstEntries = u8(header);
    this.shortestBlock = u8(header);
    this.directLevels = 2 * log2(u8(header));
    this.pageLength = 1L << u8(header);
    this.indexBlock = file.address(skip(header, 6L * file.getSizeOfLengths()));
  }

  @Override
  public @Nullable Chunk find(long[] position) {
    if (indexBlock < 0) {
      return null;
    }
    long offsets = file.getSizeOfOffsets();
    int prefix = 6 + file.getSizeOfOffsets();
    int pointers = prefix + firstEntries * entryBytes;
    long superBlocks = 1L + numberBits - log2(shortestBlock) - directLevels;
    ByteBuffer index =
        file.checksummed(
            indexBlock, pointers + (blocksBefore(directLevels) + superBlocks) * offsets, "EAIB");
    long number = numbering.applyAsLong(position);
    if (number < firstEntries) {
      return entries.read(skip(index.position(prefix), number * entryBytes), entryBytes);
    }
    int level = log2((number - firstEntries) / shortestBlock + 1);
    long inLevel = number - firstEntries - ((1L << level) - 1) * shortestBlock;
    long blockLength = (long) shortestBlock << ((level + 1) / 2);
    long block = inLevel / blockLength;
    long inBlock = inLevel % blockLength;
    long pages = blockLength > pageLength ? blockLength / pageLength : 0;
    // Super blocks and data blocks also give the number of their first entry.
    prefix += (numberBits + 7) / 8;
    index.position(pointers);
    if (level < directLevels) {
      return inData(
          file.address(skip(index, (blocksBefore(level) + block) * offsets)),
          prefix,
          blockLength,
          inBlock);
    }
    long address =
        file.address(skip(index, (blocksBefore(directLevels) + level - directLevels) * offsets));
    if (address < 0) {
      return null;
    }
    long bitmapBytes = blocksIn(level) * ((pages + 7) / 8);
    ByteBuffer superBlock =
        file.checksummed(address, prefix + bitmapBytes + blocksIn(level) * offsets, "EASB")
            .position(prefix);
    if (pages > 0 && !FixedArray.isSet(superBlock, block * pages + inBlock / pageLength)) {
      return null;
    }
    return inData(
        file.address(skip(superBlock, bitmapBytes + block * offsets)),
        prefix,
        blockLength,
        inBlock);
  }

  private @Nullable Chunk inData(long address, int prefix, long length, long index) {
    if (address < 0) {
      return null;
    }
    if (length <= pageLength) {
      ByteBuffer block = file.checksummed(address, prefix + length * entryBytes, "EADB");
      return entries.read(skip(block.position(prefix), index * entryBytes), entryBytes);
    }
    long pageBytes = pageLength * entryBytes;
    long page =
        address + prefix + CHECKSUM_BYTES + index / pageLength * (pageBytes + CHECKSUM_BYTES);
    return entries.read(
        skip(file.checksummed(page, pageBytes, ""), index % pageLength * entryBytes), entryBytes);
  }

  private static long blocksIn(int level) {
    return 1L << (level / 2);
  }

  private static long blocksBefore(int level) {
    return 2 * (blocksIn(level) - 1) + (level % 2) * blocksIn(level);
  }
}
