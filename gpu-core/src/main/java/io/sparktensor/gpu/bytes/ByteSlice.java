package io.sparktensor.gpu.bytes;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Objects;

/** A range of another source, which it borrows. */
public record ByteSlice(ByteSource whole, long start, long size) implements ByteSource {
  @Override
  public void read(long position, ByteBuffer target) throws IOException {
    Objects.checkFromIndexSize(position, target.remaining(), size);
    whole.read(start + position, target);
  }

  @Override
  public long inFile(long position) {
    return whole.inFile(start + position);
  }

  @Override
  public long shortestRead() {
    return whole.shortestRead();
  }
}
