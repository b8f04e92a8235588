package io.sparktensor.spark.format.codec;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.store.Elements;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/**
 * The format of Blosc 1: a header, a table of where each block starts, and the blocks. A block is
 * shuffled, and then compressed as one stream, or as one for each byte of an element.
 */
final class Blosc {
  private static final int HEADER_BYTES = 16;
  private static final int VERSION = 2;
  private static final int LAST_VERSION_OF_BLOSC2 = 6;

  private static final int BYTE_SHUFFLE = 0x01;
  private static final int STORED = 0x02;
  private static final int BIT_SHUFFLE = 0x04;
  private static final int RESERVED = 0x08;
  private static final int ONE_STREAM = 0x10;

  /** In the order of their numbers, which are the flags' top three bits. */
  private static final List<BlockFormat> FORMATS =
      List.of(
          BlockFormat.BLOSCLZ,
          BlockFormat.LZ4,
          BlockFormat.SNAPPY,
          BlockFormat.ZLIB,
          BlockFormat.ZSTD);

  private static final int MAX_STREAMS = 16;
  private static final int MIN_STREAM_BYTES = 128;

  /** Blosc picks no larger blocks unless it is told to. */
  private static final int SCRATCH_BYTES = 1 << 20;

  private static final ThreadLocal<byte[]> SCRATCH =
      ThreadLocal.withInitial(() -> new byte[SCRATCH_BYTES]);

  private final ByteBuffer data;
  private final int flags;
  private final int width;
  private final int blockBytes;

  private Blosc(ByteBuffer data) {
    this.data = data;
    this.flags = Byte.toUnsignedInt(data.get(2));
    this.width = Byte.toUnsignedInt(data.get(3));
    this.blockBytes = data.getInt(8);
  }

  static int decode(byte[] packed, int offset, int length, byte[] target) {
    if (length < HEADER_BYTES) {
      throw damaged("its header is cut short");
    }
    ByteBuffer data = Elements.wrap(packed).slice(offset, length).order(ByteOrder.LITTLE_ENDIAN);
    long declared = Integer.toUnsignedLong(data.getInt(12));
    if (declared < HEADER_BYTES || declared > length) {
      throw damaged(
          "it declares %s bytes, but has %s; is it cut short?".formatted(declared, length));
    }
    int version = Byte.toUnsignedInt(data.get(0));
    if (version > VERSION && version <= LAST_VERSION_OF_BLOSC2) {
      throw UnsupportedFile.of("it is packed with Blosc 2, which cannot be read");
    }
    if (version != VERSION) {
      throw damaged("its version is " + version);
    }
    int size = data.getInt(4);
    Codecs.requireFit(Integer.toUnsignedLong(size), target);
    new Blosc(data.limit((int) declared)).unpack(target, size);
    return size;
  }

  private void unpack(byte[] target, int size) {
    if (has(STORED)) {
      require(HEADER_BYTES, size);
      data.get(HEADER_BYTES, target, 0, size);
      return;
    }
    if (width == 0 || blockBytes < 1 || has(RESERVED) || flags >> 5 >= FORMATS.size()) {
      throw damaged(
          "it declares flags %s, elements of %s bytes and blocks of %s"
              .formatted(flags, width, blockBytes));
    }
    boolean shufflesBytes = has(BYTE_SHUFFLE) && width > 1;
    int longest = Math.min(blockBytes, size);
    byte[] scratch = longest <= SCRATCH_BYTES ? SCRATCH.get() : new byte[longest];
    for (int start = 0, entry = HEADER_BYTES; start < size; entry += Integer.BYTES) {
      int length = Math.min(blockBytes, size - start);
      int position = intAt(entry);
      if (shufflesBytes) {
        unpackBlock(position, scratch, 0, length);
        Shuffle.undoBytes(width, scratch, 0, length, target, start);
      } else if (has(BIT_SHUFFLE) && length / width % Byte.SIZE == 0) {
        unpackBlock(position, scratch, 0, length);
        Shuffle.undoBits(width, scratch, length, target, start);
      } else {
        unpackBlock(position, target, start, length);
      }
      start += length;
    }
  }

  private void unpackBlock(int position, byte[] target, int start, int length) {
    boolean isSplit =
        !has(ONE_STREAM)
            && length == blockBytes
            && width <= MAX_STREAMS
            && length / width >= MIN_STREAM_BYTES;
    int streams = isSplit ? width : 1;
    if (length % streams != 0) {
      throw damaged("a block of %s bytes has %s streams".formatted(length, streams));
    }
    int size = length / streams;
    for (int stream = 0; stream < streams; stream++, start += size) {
      int packedSize = intAt(position);
      position += Integer.BYTES;
      require(position, packedSize);
      if (packedSize == size) {
        data.get(position, target, start, size);
      } else {
        FORMATS
            .get(flags >> 5)
            .unpackExactly(
                data.array(), data.arrayOffset() + position, packedSize, target, start, size);
      }
      position += packedSize;
    }
  }

  private boolean has(int flag) {
    return (flags & flag) != 0;
  }

  private int intAt(int position) {
    require(position, Integer.BYTES);
    return data.getInt(position);
  }

  private void require(int position, int length) {
    if (position < HEADER_BYTES || length < 0 || length > data.limit() - position) {
      throw damaged(
          "%s bytes are needed at offset %s of %s".formatted(length, position, data.limit()));
    }
  }

  private static TensorException damaged(String cause) {
    return new TensorException("the Blosc data is damaged: " + cause);
  }
}
