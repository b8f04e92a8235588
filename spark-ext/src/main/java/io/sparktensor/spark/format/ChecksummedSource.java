package io.sparktensor.spark.format;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.zip.CRC32;

/** Bytes with a known CRC-32. When they are read in order, checking costs no second read. */
final class ChecksummedSource implements ByteSource {
  private static final int CHUNK_BYTES = 1 << 18;

  private final ByteSource source;
  private final long expected;
  private final CRC32 crc = new CRC32();
  private long summed;

  /** Takes {@code source}. */
  ChecksummedSource(ByteSource source, long expected) {
    this.source = source;
    this.expected = expected;
  }

  @Override
  public long size() {
    return source.size();
  }

  @Override
  public long inFile(long position) {
    return source.inFile(position);
  }

  @Override
  public long shortestRead() {
    return source.shortestRead();
  }

  @Override
  public void read(long position, ByteBuffer target) throws IOException {
    ByteBuffer filled = target.slice();
    source.read(position, target);
    if (position == summed) {
      summed += filled.remaining();
      crc.update(filled);
    }
  }

  @Override
  public void verify() throws IOException {
    ByteBuffer chunk = ByteBuffer.allocate((int) Math.min(CHUNK_BYTES, size() - summed));
    while (summed < size()) {
      read(summed, chunk.clear().limit((int) Math.min(chunk.capacity(), size() - summed)));
    }
    if (crc.getValue() != expected) {
      throw new TensorException(
          "the data's CRC-32 is %08x, but the archive declares %08x; the file is damaged"
              .formatted(crc.getValue(), expected));
    }
  }

  @Override
  public void close() throws IOException {
    source.close();
  }
}
