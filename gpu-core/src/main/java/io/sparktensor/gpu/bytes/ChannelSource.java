package io.sparktensor.gpu.bytes;

import io.sparktensor.kernels.TensorException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;

/** A local file. A read into a direct buffer passes through no other memory. */
public record ChannelSource(FileChannel channel, long size) implements ByteSource {
  @Override
  public void read(long position, ByteBuffer target) throws IOException {
    long next = position;
    while (target.hasRemaining()) {
      int count = channel.read(target, next);
      if (count < 0) {
        throw new TensorException(
            "the file ends before byte %s of the %s that it was listed with".formatted(next, size));
      }
      next += count;
    }
  }

  @Override
  public long shortestRead() {
    return 512;
  }

  @Override
  public void close() throws IOException {
    channel.close();
  }
}
