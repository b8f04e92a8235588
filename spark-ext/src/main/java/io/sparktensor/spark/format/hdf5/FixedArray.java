package io.sparktensor.spark.format.hdf5;

import static io.sparktensor.spark.format.hdf5.Fields.skip;
import static io.sparktensor.spark.format.hdf5.Fields.u8;
import static io.sparktensor.spark.format.hdf5.Hdf5File.CHECKSUM_BYTES;

import java.nio.ByteBuffer;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The index of an array with no unlimited axis: an entry for each chunk. A long one is cut into
 * pages, and has a bit for each that says whether it was written.
 */
final class FixedArray implements ChunkIndex {
  private final Hdf5File file;
  private final Entries entries;
  private final ToLongFunction<long[]> numbering;
  private final int entryBytes;
  private final long pageLength;
  private final long count;
  private final long block;

  FixedArray(Entries entries, long address, ToLongFunction<long[]> numbering) {
    this.file = entries.file();
    this.entries = entries;
    this.numbering = numbering;
    ByteBuffer header =
        skip(
            file.checksummed(
                address, 8L + file.getSizeOfLengths() + file.getSizeOfOffsets(), "FAHD"),
            2);
    this.entryBytes = u8(header);
    this.pageLength = 1L << u8(header);
    this.count = file.length(header);
    this.block = file.address(header);
  }

  @Override
  public @Nullable Chunk find(long[] position) {
    long number = numbering.applyAsLong(position);
    int prefix = 6 + file.getSizeOfOffsets();
    if (block < 0) {
      return null;
    }
    if (count <= pageLength) {
      ByteBuffer all = file.checksummed(block, prefix + count * entryBytes, "FADB");
      return entries.read(skip(all.position(prefix), number * entryBytes), entryBytes);
    }
    long page = number / pageLength;
    ByteBuffer written =
        file.checksummed(block, prefix + ((count - 1) / pageLength + 8) / 8, "FADB");
    if (!isSet(written.position(prefix), page)) {
      return null;
    }
    long start =
        block
            + written.limit()
            + CHECKSUM_BYTES
            + page * (pageLength * entryBytes + CHECKSUM_BYTES);
    ByteBuffer some =
        file.checksummed(start, Math.min(pageLength, count - page * pageLength) * entryBytes, "");
    return entries.read(skip(some, number % pageLength * entryBytes), entryBytes);
  }

  /** Counts from the buffer's position, and from each byte's highest bit. */
  static boolean isSet(ByteBuffer bits, long index) {
    return (bits.get(Math.toIntExact(bits.position() + index / 8)) & (0x80 >> (index % 8))) != 0;
  }
}
