package io.sparktensor.spark.format;

import io.sparktensor.gpu.bytes.ByteSource;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.channels.NonWritableChannelException;
import java.nio.channels.SeekableByteChannel;

/**
 * Lends a source to a parser that wants a channel and reads it a few bytes at a time. A failure of
 * the source is thrown unchecked, so that it can be told from the parser's own complaints.
 */
final class SourceChannel implements SeekableByteChannel {
  private static final int BLOCK_BYTES = 1 << 14;

  private final ByteSource source;
  private ByteBuffer block = ByteBuffer.allocate(0);
  private long blockStart = -1;
  private long position;

  SourceChannel(ByteSource source) {
    this.source = source;
  }

  @Override
  public int read(ByteBuffer target) {
    if (position >= size()) {
      return -1;
    }
    int offset = (int) (position % BLOCK_BYTES);
    long start = position - offset;
    if (start != blockStart) {
      try {
        block = source.read(start, (int) Math.min(BLOCK_BYTES, size() - start));
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      blockStart = start;
    }
    int count = Math.min(target.remaining(), block.limit() - offset);
    target.put(block.slice(offset, count));
    position += count;
    return count;
  }

  @Override
  public long position() {
    return position;
  }

  @Override
  public SeekableByteChannel position(long position) throws IOException {
    if (position < 0) {
      throw new IOException("position " + position + " is before the file's start");
    }
    this.position = position;
    return this;
  }

  @Override
  public long size() {
    return source.size();
  }

  @Override
  public int write(ByteBuffer bytes) {
    throw new NonWritableChannelException();
  }

  @Override
  public SeekableByteChannel truncate(long size) {
    throw new NonWritableChannelException();
  }

  @Override
  public boolean isOpen() {
    return true;
  }

  @Override
  public void close() {}
}
