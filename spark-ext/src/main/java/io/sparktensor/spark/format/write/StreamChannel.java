package io.sparktensor.spark.format.write;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.ByteBuffer;
import java.nio.channels.WritableByteChannel;

/** Passes buffers to a stream in large pieces, where the JDK's adapter takes 8 KiB at a time. */
final class StreamChannel implements WritableByteChannel {
  private static final int PIECE_BYTES = 1 << 18;

  private final OutputStream output;
  private final byte[] piece = new byte[PIECE_BYTES];
  private boolean open = true;

  /** Takes {@code output}. */
  StreamChannel(OutputStream output) {
    this.output = output;
  }

  @Override
  public int write(ByteBuffer source) throws IOException {
    int total = source.remaining();
    while (source.hasRemaining()) {
      int count = Math.min(source.remaining(), piece.length);
      source.get(piece, 0, count);
      output.write(piece, 0, count);
    }
    return total;
  }

  @Override
  public boolean isOpen() {
    return open;
  }

  @Override
  public void close() throws IOException {
    open = false;
    output.close();
  }
}
