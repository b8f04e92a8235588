package io.sparktensor.spark.format.arrow;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import net.jpountz.lz4.LZ4Exception;
import org.apache.arrow.flatbuf.CompressionType;
import org.jspecify.annotations.Nullable;

/** A compressed buffer as it was before, to be read from front to back. */
final class DecompressedBuffer implements ByteSource {
  private static final int LZ4_MAX_RATIO = 255;

  /** Four bytes can stand for a block of 128 KiB. */
  private static final int ZSTD_MAX_RATIO = 1 << 15;

  private static final int CHUNK_BYTES = 1 << 17;

  private final ByteSource compressed;
  private final boolean isLz4;
  private final long size;
  private @Nullable InputStream stream;
  private byte[] chunk = {};
  private long produced;

  /** Borrows {@code compressed}. */
  DecompressedBuffer(ByteSource compressed, byte codec, long size) {
    if (codec != CompressionType.LZ4_FRAME && codec != CompressionType.ZSTD) {
      throw new TensorException("compression %s is neither LZ4 nor ZSTD".formatted(codec));
    }
    this.compressed = compressed;
    this.isLz4 = codec == CompressionType.LZ4_FRAME;
    this.size = size;
    if (size < 0 || size / (isLz4 ? LZ4_MAX_RATIO : ZSTD_MAX_RATIO) > compressed.size()) {
      throw new TensorException(
          "a buffer declares %s bytes, which %s compressed bytes cannot hold"
              .formatted(size, compressed.size()));
    }
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public long shortestRead() {
    return Long.MAX_VALUE;
  }

  @Override
  public void read(long position, ByteBuffer target) throws IOException {
    if (!target.hasRemaining()) {
      return;
    }
    if (position < produced) {
      throw new TensorException("offsets go back from %s to %s".formatted(produced, position));
    }
    try {
      while (produced < position) {
        fill(position - produced);
      }
      while (target.hasRemaining()) {
        int count = fill(target.remaining());
        target.put(chunk, 0, count);
      }
      if (produced == size) {
        finish();
      }
    } catch (UncheckedIOException e) {
      throw e.getCause();
    } catch (IOException | LZ4Exception e) {
      throw new TensorException(
          "the %s data is damaged: %s".formatted(isLz4 ? "LZ4" : "ZSTD", e.getMessage()), e);
    }
  }

  private int fill(long wanted) throws IOException {
    if (stream == null) {
      chunk = new byte[(int) Math.min(CHUNK_BYTES, size)];
      stream =
          isLz4
              ? new Lz4Frame(new CompressedInput(), size)
              : new ZstdInputStreamNoFinalizer(new CompressedInput(), RecyclingBufferPool.INSTANCE);
    }
    int count = stream.read(chunk, 0, (int) Math.min(chunk.length, wanted));
    if (count < 0) {
      throw new IOException("it ends after %s of the %s bytes declared".formatted(produced, size));
    }
    produced += count;
    return count;
  }

  /** Frees the decoder early, since a batch of rows may span many record batches. */
  private void finish() throws IOException {
    if (stream != null && stream.read() >= 0) {
      throw new IOException("it holds more than the %s bytes declared".formatted(size));
    }
    close();
  }

  @Override
  public void close() throws IOException {
    chunk = new byte[0];
    if (stream != null) {
      stream.close();
      stream = null;
    }
  }

  /** Throws the file's failures unchecked, so that they can be told from the decoder's. */
  private final class CompressedInput extends InputStream {
    private long consumed;

    @Override
    public int read() {
      byte[] one = new byte[1];
      return read(one, 0, 1) < 0 ? -1 : Byte.toUnsignedInt(one[0]);
    }

    @Override
    public int read(byte[] target, int offset, int length) {
      int count = (int) Math.min(length, compressed.size() - consumed);
      try {
        compressed.read(consumed, ByteBuffer.wrap(target, offset, count));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      consumed += count;
      return count == 0 && length > 0 ? -1 : count;
    }
  }
}
