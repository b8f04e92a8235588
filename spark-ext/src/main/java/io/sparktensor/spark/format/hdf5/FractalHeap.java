package io.sparktensor.spark.format.hdf5;

import static io.sparktensor.spark.format.hdf5.Fields.log2;
import static io.sparktensor.spark.format.hdf5.Fields.skip;
import static io.sparktensor.spark.format.hdf5.Fields.take;
import static io.sparktensor.spark.format.hdf5.Fields.u16;
import static io.sparktensor.spark.format.hdf5.Fields.u8;
import static io.sparktensor.spark.format.hdf5.Fields.unsigned;
import static io.sparktensor.spark.format.hdf5.Fields.widthFor;
import static io.sparktensor.spark.format.hdf5.Hdf5File.damaged;

import io.sparktensor.spark.format.UnsupportedFile;
import java.nio.ByteBuffer;

/**
 * Where an object keeps its links or attributes once they are many. Its blocks form a table whose
 * rows double in size after the second. The blocks of the later rows are such tables again.
 */
final class FractalHeap {
  private static final int MANAGED = 0;
  private static final int HUGE = 1;
  private static final int HAS_CHECKSUMS = 2;

  private final Hdf5File file;
  private final boolean hasChecksums;
  private final long hugeObjects;
  private final int width;
  private final long firstBlockBytes;
  private final long maxBlockBytes;
  private final int offsetBytes;
  private final int lengthBytes;
  private final long root;
  private final int rootRows;

  /** What has been handed out. In a sound heap no two objects overlap. */
  private long taken;

  FractalHeap(Hdf5File file, long address) {
    int offsets = file.getSizeOfOffsets();
    int lengths = file.getSizeOfLengths();
    if (u16(skip(file.signed(address, 9, "FRHP"), 3)) > 0) {
      throw UnsupportedFile.of("a group's links are compressed, which is not supported");
    }
    ByteBuffer header =
        skip(file.checksummed(address, 22 + 12L * lengths + 3L * offsets, "FRHP"), 5);
    this.file = file;
    this.hasChecksums = (u8(header) & HAS_CHECKSUMS) != 0;
    long maxObjectBytes = unsigned(header, 4);
    this.hugeObjects = file.address(skip(header, lengths));
    this.width = u16(skip(header, 9L * lengths + offsets));
    this.firstBlockBytes = file.length(header);
    this.maxBlockBytes = file.length(header);
    this.offsetBytes = (u16(header) + 7) / 8;
    this.lengthBytes = Math.min((log2(maxBlockBytes) + 7) / 8, widthFor(maxObjectBytes));
    this.root = file.address(skip(header, 2));
    this.rootRows = u16(header);
  }

  /** Returns an object. Each is asked for once. */
  ByteBuffer get(ByteBuffer id) {
    int first = u8(id);
    ByteBuffer object =
        switch (first >> 4) {
          case MANAGED -> managed(unsigned(id, offsetBytes), unsigned(id, lengthBytes));
          case HUGE -> huge(id);
          default -> take(id, (first & 15) + 1);
        };
    taken += object.remaining();
    if (taken > file.size()) {
      throw damaged("a heap's objects overlap", root);
    }
    return object;
  }

  private ByteBuffer managed(long offset, long length) {
    int prefix = 5 + file.getSizeOfOffsets() + offsetBytes;
    long address = root;
    long size = firstBlockBytes;
    for (int rows = rootRows; rows > 0; ) {
      ByteBuffer table =
          file.checksummed(address, prefix + (long) rows * width * file.getSizeOfOffsets(), "FHIB");
      long rowBytes = firstBlockBytes * width;
      int row = log2(offset / rowBytes) + 1;
      size = firstBlockBytes << Math.max(0, row - 1);
      offset -= row == 0 ? 0 : size * width;
      address =
          file.address(
              skip(
                  table.position(prefix),
                  ((long) row * width + offset / size) * file.getSizeOfOffsets()));
      offset %= size;
      rows = size <= maxBlockBytes ? 0 : Math.min(rows - 1, log2(size / rowBytes) + 1);
    }
    return take(skip(direct(address, size, prefix).rewind(), offset), length);
  }

  /** The checksum lies within the block, and counts itself as zeros. */
  private ByteBuffer direct(long address, long size, int prefix) {
    return file.block(
        address,
        size,
        "FHDB",
        bytes -> {
          if (hasChecksums) {
            int checksum = bytes.getInt(prefix);
            Hdf5File.requireChecksum(bytes.putInt(prefix, 0), checksum, address);
          }
        });
  }

  private ByteBuffer huge(ByteBuffer id) {
    int placeBytes = file.getSizeOfOffsets() + file.getSizeOfLengths();
    ByteBuffer place = id;
    if (id.remaining() < placeBytes) {
      long key = unsigned(id, Math.min(id.remaining(), Long.BYTES));
      place =
          new BTree2(file, hugeObjects)
              .find(each -> Long.compare(file.length(skip(each, placeBytes)), key));
      if (place == null) {
        throw damaged("a heap lacks its object " + key, hugeObjects);
      }
    }
    return file.map(file.address(place), file.length(place));
  }
}
