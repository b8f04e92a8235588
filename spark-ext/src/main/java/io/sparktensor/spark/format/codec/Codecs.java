package io.sparktensor.spark.format.codec;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.store.Elements;

/** The codecs that formats share. */
public final class Codecs {
  public static final Codec ZLIB = BlockFormat.ZLIB;
  public static final Codec GZIP = BlockFormat.GZIP;
  public static final Codec ZSTD = BlockFormat.ZSTD;
  public static final Codec BLOSC = Blosc::decode;
  public static final Codec CRC32C = Checksum.CRC32C;
  public static final Codec FLETCHER32 = Checksum.FLETCHER32;

  /** As numcodecs writes it: the unpacked size, and then one block. */
  public static final Codec LZ4 = Codecs::sizedLz4;

  private Codecs() {}

  /** Undoes the shuffle that puts every element's first byte first, then the second, and so on. */
  public static Codec unshuffle(int width) {
    if (width < 1) {
      throw new TensorException("the shuffle is for elements of %s bytes".formatted(width));
    }
    return (packed, offset, length, target) -> {
      requireFit(length, target);
      Shuffle.undoBytes(width, packed, offset, length, target, 0);
      return length;
    };
  }

  private static int sizedLz4(byte[] packed, int offset, int length, byte[] target) {
    if (length <= Integer.BYTES) {
      throw BlockFormat.LZ4.damaged("it is cut short");
    }
    int size = Elements.wrap(packed).getInt(offset);
    requireFit(Integer.toUnsignedLong(size), target);
    BlockFormat.LZ4.unpackExactly(
        packed, offset + Integer.BYTES, length - Integer.BYTES, target, 0, size);
    return size;
  }

  static void requireFit(long size, byte[] target) {
    if (size > target.length) {
      throw new TensorException(
          "it unpacks to %s bytes, where at most %s fit".formatted(size, target.length));
    }
  }
}
