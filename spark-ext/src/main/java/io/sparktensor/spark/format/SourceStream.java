package io.sparktensor.spark.format;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import java.io.BufferedInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;

/**
 * A range of a file as a stream. A failed read is unchecked, so that it is not taken for damage,
 * which a decoder reports as an {@link IOException}.
 */
public final class SourceStream extends InputStream {
  /** A channel stages each read into the heap in a native buffer of the same size. */
  private static final int MAX_READ_BYTES = 1 << 20;

  private final ByteSource file;
  private final long end;
  private long position;

  SourceStream(ByteSource file, long start, long length) {
    this.file = file;
    this.position = start;
    this.end = start + length;
  }

  /** Borrows {@code file}, and reads {@code ahead} bytes at once. */
  public static InputStream buffered(ByteSource file, long start, long length, long ahead) {
    if (start < 0 || length < 0 || length > file.size() - start) {
      throw new TensorException(
          "the footer puts %s bytes at position %s, but the file has %s"
              .formatted(length, start, file.size()));
    }
    int buffer = (int) Math.max(1, Math.min(length, ahead));
    return new BufferedInputStream(new SourceStream(file, start, length), buffer);
  }

  @Override
  public int read() {
    byte[] one = new byte[1];
    return read(one, 0, 1) < 0 ? -1 : one[0] & 0xff;
  }

  @Override
  public int read(byte[] target, int offset, int length) {
    if (position == end && length > 0) {
      return -1;
    }
    int count = (int) Math.min(length, end - position);
    try {
      for (long done = 0; done < count; done += MAX_READ_BYTES) {
        int step = (int) Math.min(MAX_READ_BYTES, count - done);
        file.read(position + done, ByteBuffer.wrap(target, offset + (int) done, step).slice());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    position += count;
    return count;
  }
}
