package io.sparktensor.spark.format.write;

import java.io.OutputStream;
import org.apache.arrow.memory.ArrowBuf;
import org.apache.arrow.memory.BufferAllocator;

/** An Arrow buffer that is appended to and then reused. */
final class GrowingBuffer implements AutoCloseable {
  private final BufferAllocator allocator;
  private ArrowBuf buffer;
  private long length;

  GrowingBuffer(BufferAllocator allocator) {
    this.allocator = allocator;
    this.buffer = allocator.buffer(Long.BYTES);
  }

  /** Appends room for the caller to fill, and returns its address. */
  long append(long bytes) {
    if (length + bytes > buffer.capacity()) {
      ArrowBuf larger = allocator.buffer(Math.max(length + bytes, 2 * length));
      larger.setBytes(0, buffer, 0, length);
      buffer.close();
      buffer = larger;
    }
    length += bytes;
    return buffer.memoryAddress() + length - bytes;
  }

  void appendZeros(long bytes) {
    append(bytes);
    buffer.setZero(length - bytes, bytes);
  }

  void appendLong(long value) {
    append(Long.BYTES);
    buffer.setLong(length - Long.BYTES, value);
  }

  void appendByte(int value) {
    append(Byte.BYTES);
    buffer.setByte(length - Byte.BYTES, value);
  }

  void appendInt(int value) {
    append(Integer.BYTES);
    buffer.setInt(length - Integer.BYTES, value);
  }

  /** Returns a stream that appends. */
  OutputStream asStream() {
    return new OutputStream() {
      @Override
      public void write(int value) {
        appendByte(value);
      }

      @Override
      public void write(byte[] bytes, int offset, int count) {
        append(count);
        buffer.setBytes(length - count, bytes, offset, count);
      }
    };
  }

  /** Turns each byte into one bit, in place, as Arrow stores booleans and validity. */
  void packBits() {
    for (long first = 0; first < length; first += Byte.SIZE) {
      int bits = 0;
      for (int bit = 0; bit < Byte.SIZE && first + bit < length; bit++) {
        bits |= buffer.getByte(first + bit) == 0 ? 0 : 1 << bit;
      }
      buffer.setByte(first / Byte.SIZE, bits);
    }
    length = (length + Byte.SIZE - 1) / Byte.SIZE;
  }

  /** Lends what was appended, until the next append, which starts afresh. */
  ArrowBuf drain() {
    buffer.writerIndex(length);
    length = 0;
    return buffer;
  }

  @Override
  public void close() {
    buffer.close();
  }
}
