package io.sparktensor.gpu.bytes;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Bytes that can be read at any position: a file, or a part of one. Not thread-safe. */
public interface ByteSource extends Closeable {
  /** The {@link #shortestRead} of a file in an object store. */
  int REMOTE_READ_BYTES = 1 << 16;

  long size();

  /** Fills what remains of {@code target} with the bytes from {@code position} on. */
  void read(long position, ByteBuffer target) throws IOException;

  /** Returns how long a read must be, in bytes, to be worth a jump to its position. */
  long shortestRead();

  /** Returns where a position of this source is in its file. */
  default long inFile(long position) {
    return position;
  }

  /**
   * Returns how many bytes to leave free at {@code offset} of an aligned slab, so that a read from
   * {@code position} lands at the same place in a cache line. AMD's processors copy five times
   * faster then. The gap is a multiple of 8, which keeps elements aligned.
   */
  default int gapBefore(long position, long offset) {
    return (int) ((inFile(position) - offset) & (64 - Long.BYTES));
  }

  @Override
  default void close() throws IOException {}

  /** Checks the checksum, if there is one, reading whatever it has not yet seen. */
  default void verify() throws IOException {}

  /** Reads a few bytes into a new little-endian buffer. */
  default ByteBuffer read(long position, int length) throws IOException {
    ByteBuffer bytes = ByteBuffer.allocate(length).order(ByteOrder.LITTLE_ENDIAN);
    read(position, bytes);
    return bytes.flip();
  }

  default boolean startsWith(byte[] magic) throws IOException {
    return size() >= magic.length && Arrays.equals(read(0, magic.length).array(), magic);
  }
}
