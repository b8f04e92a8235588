package io.sparktensor.gpu.bytes;

import java.nio.ByteBuffer;

/** A file that is already in memory. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
public record HeapSource(byte[] bytes) implements ByteSource {
  @Override
  public long size() {
    return bytes.length;
  }

  @Override
  public void read(long position, ByteBuffer target) {
    target.put(bytes, Math.toIntExact(position), target.remaining());
  }

  @Override
  public long shortestRead() {
    return 1;
  }
}
