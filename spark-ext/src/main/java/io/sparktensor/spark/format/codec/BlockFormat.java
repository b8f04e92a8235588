package io.sparktensor.spark.format.codec;

import com.github.luben.zstd.Zstd;
import com.github.luben.zstd.ZstdException;
import io.sparktensor.kernels.TensorException;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.util.zip.DataFormatException;
import java.util.zip.GZIPInputStream;
import java.util.zip.Inflater;
import net.jpountz.lz4.LZ4Exception;
import net.jpountz.lz4.LZ4Factory;
import net.jpountz.lz4.LZ4SafeDecompressor;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;

/** Compressions that are undone in one call. None reads or writes outside the given ranges. */
enum BlockFormat implements Codec {
  BLOSCLZ("BloscLZ"),
  GZIP("gzip"),
  LZ4("LZ4"),
  SNAPPY("Snappy"),
  ZLIB("zlib"),
  ZSTD("Zstd");

  private static final LZ4SafeDecompressor LZ4_BLOCKS =
      LZ4Factory.fastestInstance().safeDecompressor();

  private static final int GZIP_BUFFER_BYTES = 1 << 15;

  private final String label;

  BlockFormat(String label) {
    this.label = label;
  }

  @Override
  public int decode(byte[] packed, int offset, int length, byte[] target) {
    return unpack(packed, offset, length, target, 0, target.length);
  }

  void unpackExactly(byte[] packed, int offset, int length, byte[] target, int start, int size) {
    int made = unpack(packed, offset, length, target, start, size);
    if (made != size) {
      throw damaged("it holds %s of the %s bytes declared".formatted(made, size));
    }
  }

  private int unpack(byte[] packed, int offset, int length, byte[] target, int start, int room) {
    try {
      if (length == 0) {
        throw new EOFException();
      }
      return switch (this) {
        case BLOSCLZ -> BloscLz.unpack(packed, offset, length, target, start, room);
        case GZIP -> gunzip(packed, offset, length, target, start, room);
        case LZ4 -> LZ4_BLOCKS.decompress(packed, offset, length, target, start, room);
        case SNAPPY -> unsnappy(packed, offset, length, target, start, room);
        case ZLIB -> inflate(packed, offset, length, target, start, room);
        case ZSTD -> (int) Zstd.decompressByteArray(target, start, room, packed, offset, length);
      };
    } catch (EOFException e) {
      throw damaged("it is cut short");
    } catch (IOException | DataFormatException | LZ4Exception | ZstdException e) {
      throw damaged(e.getMessage());
    }
  }

  private static int gunzip(
      byte[] packed, int offset, int length, byte[] target, int start, int room)
      throws IOException {
    try (InputStream stream =
        new GZIPInputStream(
            new ByteArrayInputStream(packed, offset, length),
            Math.min(length, GZIP_BUFFER_BYTES))) {
      int made = stream.readNBytes(target, start, room);
      if (stream.read() >= 0) {
        throw overflow(room);
      }
      return made;
    }
  }

  private static int inflate(
      byte[] packed, int offset, int length, byte[] target, int start, int room)
      throws IOException, DataFormatException {
    Inflater inflater = new Inflater();
    try {
      inflater.setInput(packed, offset, length);
      int made = inflater.inflate(target, start, room);
      if (!inflater.finished() && inflater.inflate(new byte[1]) > 0) {
        throw overflow(room);
      }
      if (!inflater.finished()) {
        throw new EOFException();
      }
      return made;
    } finally {
      inflater.end();
    }
  }

  private static int unsnappy(
      byte[] packed, int offset, int length, byte[] target, int start, int room)
      throws IOException {
    // The library trusts the length within the data.
    if (Integer.toUnsignedLong(Snappy.uncompressedLength(packed, offset, length)) > room) {
      throw overflow(room);
    }
    return Snappy.uncompress(packed, offset, length, target, start);
  }

  static IOException overflow(int room) {
    return new IOException("it holds more than %s bytes".formatted(room));
  }

  TensorException damaged(@Nullable String cause) {
    return new TensorException("the %s data is damaged: %s".formatted(label, cause));
  }
}
