package io.sparktensor.spark.format.hdf5;

import static io.sparktensor.spark.format.hdf5.Fields.skip;

import io.sparktensor.kernels.TensorException;
import java.nio.ByteBuffer;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;

/** The compressions that only HDF5 frames in this way. Each method is a {@code Codec}. */
final class PluginCodecs {
  private static final LZ4SafeDecompressor LZ4 = LZ4Factory.fastestInstance().safeDecompressor();
  private static final int LONGEST_LITERAL = 32;
  private static final int LONG_MATCH = 7;

  private PluginCodecs() {}

  /** Bare LZF: literals and matches, up to the data's end. */
  static int lzf(byte[] packed, int offset, int length, byte[] target) {
    int end = offset + length;
    int made = 0;
    for (int at = offset; at < end; ) {
      int control = packed[at++] & 0xFF;
      if (control < LONGEST_LITERAL) {
        int count = control + 1;
        require(count <= end - at && count <= target.length - made, "LZF");
        System.arraycopy(packed, at, target, made, count);
        at += count;
        made += count;
      } else {
        int count = control >> 5;
        require(end - at >= (count == LONG_MATCH ? 2 : 1), "LZF");
        count += 2 + (count == LONG_MATCH ? packed[at++] & 0xFF : 0);
        int from = made - 1 - ((control & 31) << 8 | (packed[at++] & 0xFF));
        require(from >= 0 && count <= target.length - made, "LZF");
        // A match may overlap what it makes.
        for (int stop = made + count; made < stop; ) {
          target[made++] = target[from++];
        }
      }
    }
    return made;
  }

  /** The total size and the block size, and then each block after its packed size. */
  static int lz4(byte[] packed, int offset, int length, byte[] target) {
    ByteBuffer in = ByteBuffer.wrap(packed, offset, length);
    require(length >= Long.BYTES + Integer.BYTES, "LZ4");
    long total = in.getLong();
    int blockBytes = in.getInt();
    require(total >= 0 && total <= target.length && blockBytes > 0, "LZ4");
    for (int made = 0; made < total; ) {
      int size = (int) Math.min(blockBytes, total - made);
      int stored = in.remaining() < Integer.BYTES ? 0 : in.getInt();
      require(stored > 0 && stored <= in.remaining(), "LZ4");
      if (stored == size) {
        in.get(in.position(), target, made, size);
      } else {
        try {
          require(LZ4.decompress(packed, in.position(), stored, target, made, size) == size, "LZ4");
        } catch (LZ4Exception e) {
          throw new TensorException("the LZ4 data is damaged", e);
        }
      }
      skip(in, stored);
      made += size;
    }
    return (int) total;
  }

  private static void require(boolean isSound, String format) {
    if (!isSound) {
      throw new TensorException("the %s data is damaged".formatted(format));
    }
  }
}
