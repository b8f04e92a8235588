package io.sparktensor.spark.format;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.DataFormatException;
import java.util.zip.Inflater;

/** Deflated bytes as they were before. A read that goes back starts over from the first byte. */
final class InflatedSource implements ByteSource {
  /** Two bits can stand for 258 bytes, and deflate can do no better. */
  private static final int MAX_RATIO = 1032;

  private static final int CHUNK_BYTES = 1 << 16;

  private final ByteSource deflated;
  private final long size;
  private final Inflater inflater;
  private final ByteBuffer input;
  private long consumed;
  private long produced;

  /** Borrows {@code deflated}. */
  InflatedSource(ByteSource deflated, long size) {
    if (size / MAX_RATIO > deflated.size()) {
      throw new TensorException(
          "the archive declares %s bytes, more than %s deflated bytes can hold"
              .formatted(size, deflated.size()));
    }
    this.deflated = deflated;
    this.size = size;
    this.input = ByteBuffer.allocate((int) Math.min(CHUNK_BYTES, deflated.size()));
    this.inflater = new Inflater(/* nowrap= */ true);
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
    if (position < produced) {
      inflater.reset();
      consumed = 0;
      produced = 0;
    }
    if (position > produced) {
      ByteBuffer skipped = ByteBuffer.allocate(CHUNK_BYTES);
      while (position > produced) {
        inflate(skipped.clear().limit((int) Math.min(CHUNK_BYTES, position - produced)));
      }
    }
    inflate(target);
  }

  private void inflate(ByteBuffer target) throws IOException {
    try {
      while (target.hasRemaining()) {
        int count = inflater.inflate(target);
        produced += count;
        if (count == 0 && (inflater.finished() || inflater.needsInput())) {
          refill();
        }
      }
    } catch (DataFormatException e) {
      throw new TensorException("the deflated data is damaged: " + e.getMessage(), e);
    }
  }

  private void refill() throws IOException {
    if (inflater.finished() || consumed == deflated.size()) {
      throw new TensorException(
          "the archive declares %s bytes, but the deflated data ends after %s"
              .formatted(size, produced));
    }
    int count = (int) Math.min(input.capacity(), deflated.size() - consumed);
    deflated.read(consumed, input.clear().limit(count));
    consumed += count;
    inflater.setInput(input.array(), 0, count);
  }

  @Override
  public void close() {
    inflater.end();
  }
}
