package io.sparktensor.spark.format;

import com.github.luben.zstd.RecyclingBufferPool;
import com.github.luben.zstd.ZstdInputStreamNoFinalizer;
import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.util.zip.Inflater;
import java.util.zip.InflaterInputStream;
import net.jpountz.lz4.LZ4Exception;
import org.jspecify.annotations.Nullable;

/** Compressed bytes as they were before. They are meant to be read from front to back. */
public final class DecompressedSource implements ByteSource {
  /** The codecs, each with the most bytes that one compressed byte can stand for. */
  public enum Decompressor {
    DEFLATE(1032),
    LZ4(255),
    ZSTD(1 << 15);

    private final int maxRatio;

    Decompressor(int maxRatio) {
      this.maxRatio = maxRatio;
    }
  }

  private static final int CHUNK_BYTES = 1 << 17;

  private final ByteSource compressed;
  private final Decompressor codec;
  private final long size;
  private @Nullable InputStream stream;
  private byte[] chunk = {};
  private long produced;

  /** Borrows {@code compressed}. */
  public DecompressedSource(ByteSource compressed, Decompressor codec, long size) {
    this.compressed = compressed;
    this.codec = codec;
    this.size = size;
    if (size < 0 || size / codec.maxRatio > compressed.size()) {
      throw new TensorException(
          "the file declares %s bytes, which %s compressed bytes cannot hold"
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
      // An Arrow file could send every row back, and an array in an archive only its header.
      if (codec != Decompressor.DEFLATE) {
        throw new TensorException("offsets go back from %s to %s".formatted(produced, position));
      }
      close();
      produced = 0;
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
      throw new TensorException("the %s data is damaged: %s".formatted(codec, e.getMessage()), e);
    }
  }

  private int fill(long wanted) throws IOException {
    if (stream == null) {
      chunk = new byte[(int) Math.min(CHUNK_BYTES, size)];
      InputStream input = new SourceStream(compressed, 0, compressed.size());
      stream =
          switch (codec) {
            case DEFLATE -> inflating(input);
            case LZ4 -> new Lz4Frame(input, size);
            case ZSTD -> new ZstdInputStreamNoFinalizer(input, RecyclingBufferPool.INSTANCE);
          };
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

  private InputStream inflating(InputStream input) {
    return new InflaterInputStream(input, new Inflater(/* nowrap= */ true), chunk.length) {
      @Override
      public void close() {
        inf.end();
      }
    };
  }
}
