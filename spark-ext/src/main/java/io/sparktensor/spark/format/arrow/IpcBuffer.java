package io.sparktensor.spark.format.arrow;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.DecompressedSource;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.commons.lang3.function.FailableSupplier;
import org.jspecify.annotations.Nullable;

/**
 * One buffer of an array, opened at its first use. Every read is checked against its size. Small
 * reads come from a window on the heap; large ones go straight to their target.
 */
public final class IpcBuffer {
  private static final int WINDOW_BYTES = 1 << 16;
  private static final ByteBuffer EMPTY = ByteBuffer.allocate(0);

  private final FailableSupplier<ByteSource, IOException> opener;
  private @Nullable ByteSource source;
  private ByteBuffer window = EMPTY;
  private long windowStart;

  IpcBuffer(FailableSupplier<ByteSource, IOException> opener) {
    this.opener = opener;
  }

  private ByteSource source() throws IOException {
    if (source == null) {
      source = opener.get();
    }
    return source;
  }

  public long size() throws IOException {
    return source().size();
  }

  /** See {@link ByteSource#gapBefore}. */
  int gapBefore(long position, long offset) throws IOException {
    return source().gapBefore(position, offset);
  }

  /** Tells whether reads must go from front to back, unless the buffer is held. */
  public boolean isCompressed() throws IOException {
    return source() instanceof DecompressedSource;
  }

  /** Reads all of the buffer into memory, once. The caller has checked its size. */
  public void hold() throws IOException {
    if (window.limit() < size()) {
      window = source().read(0, Math.toIntExact(size()));
      windowStart = 0;
    }
  }

  public boolean bit(long index) throws IOException {
    return (integerAt(index / Byte.SIZE, 1) >> (index % Byte.SIZE) & 1) != 0;
  }

  /** Returns the signed integer of 1, 2, 4 or 8 bytes at a position. */
  public long integerAt(long position, int width) throws IOException {
    if (position < windowStart || position > windowEnd() - width) {
      slide(position, width);
    }
    int offset = (int) (position - windowStart);
    return switch (width) {
      case 1 -> window.get(offset);
      case 2 -> window.getShort(offset);
      case 4 -> window.getInt(offset);
      default -> window.getLong(offset);
    };
  }

  public byte[] bytesAt(long position, int length) throws IOException {
    require(position, length);
    byte[] bytes = new byte[length];
    if (length < WINDOW_BYTES / 4 && (position < windowStart || position > windowEnd() - length)) {
      slide(position, length);
    }
    read(position, ByteBuffer.wrap(bytes));
    return bytes;
  }

  /** Fills what remains of {@code target}. */
  void read(long position, ByteBuffer target) throws IOException {
    require(position, target.remaining());
    int known = 0;
    if (position >= windowStart && position < windowEnd()) {
      known = (int) Math.min(target.remaining(), windowEnd() - position);
      target.put(window.slice((int) (position - windowStart), known));
    }
    if (target.hasRemaining()) {
      source().read(position + known, target);
    }
  }

  private long windowEnd() {
    return windowStart + window.limit();
  }

  private void slide(long position, int length) throws IOException {
    require(position, length);
    boolean isNear = position >= windowStart && position - windowEnd() < WINDOW_BYTES;
    long wanted = isNear ? WINDOW_BYTES : Math.min(source().shortestRead(), WINDOW_BYTES);
    int count = (int) Math.min(Math.max(wanted, length), size() - position);
    ByteBuffer next = ByteBuffer.allocate(count).order(ByteOrder.LITTLE_ENDIAN);
    read(position, next);
    window = next.flip();
    windowStart = position;
  }

  private void require(long position, long length) throws IOException {
    if (position < 0 || length < 0 || length > size() - position) {
      throw new TensorException(
          "%s bytes are needed at offset %s of a buffer of %s".formatted(length, position, size()));
    }
  }
}
