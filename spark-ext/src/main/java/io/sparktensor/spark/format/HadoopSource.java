package io.sparktensor.spark.format;

import io.sparktensor.kernels.TensorException;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.hadoop.fs.FSDataInputStream;

/** A file of any Hadoop file system. It seeks, since a positioned read is a request to a store. */
public final class HadoopSource implements ByteSource {
  private static final int CHUNK_BYTES = 1 << 18;

  private final FSDataInputStream stream;
  private final long size;
  private final byte[] chunk;

  /** Takes {@code stream}. */
  public HadoopSource(FSDataInputStream stream, long size) {
    this.stream = stream;
    this.size = size;
    this.chunk = new byte[(int) Math.max(1, Math.min(CHUNK_BYTES, size))];
  }

  @Override
  public long size() {
    return size;
  }

  @Override
  public long shortestRead() {
    return 1 << 16;
  }

  @Override
  public void read(long position, ByteBuffer target) throws IOException {
    try {
      if (target.hasRemaining() && stream.getPos() != position) {
        stream.seek(position);
      }
      while (target.hasRemaining()) {
        int count = Math.min(chunk.length, target.remaining());
        stream.readFully(chunk, 0, count);
        target.put(chunk, 0, count);
      }
    } catch (EOFException e) {
      throw new TensorException(
          "the file ends before the %s bytes that it was listed with".formatted(size), e);
    }
  }

  @Override
  public void close() throws IOException {
    stream.close();
  }
}
