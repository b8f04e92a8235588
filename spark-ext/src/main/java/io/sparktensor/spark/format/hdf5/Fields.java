package io.sparktensor.spark.format.hdf5;

import io.jhdf.Utils;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Takes unsigned fields from a little-endian buffer. */
final class Fields {
  private Fields() {}

  static int u8(ByteBuffer bytes) {
    return Byte.toUnsignedInt(bytes.get());
  }

  static int u16(ByteBuffer bytes) {
    return Short.toUnsignedInt(bytes.getShort());
  }

  static long unsigned(ByteBuffer bytes, int width) {
    long value = 0;
    for (int i = 0; i < width; i++) {
      value |= (long) u8(bytes) << (Byte.SIZE * i);
    }
    return value;
  }

  /** Returns what remains, with a position of its own. */
  static ByteBuffer view(ByteBuffer bytes) {
    return bytes.slice().order(ByteOrder.LITTLE_ENDIAN);
  }

  static ByteBuffer take(ByteBuffer bytes, long length) {
    return Utils.createSubBuffer(bytes, Math.toIntExact(length));
  }

  static ByteBuffer skip(ByteBuffer bytes, long length) {
    return bytes.position(Math.toIntExact(bytes.position() + length));
  }

  static int log2(long number) {
    return Long.SIZE - 1 - Long.numberOfLeadingZeros(number);
  }

  /** Returns the bytes of a field that holds numbers up to {@code largest}. */
  static int widthFor(long largest) {
    return log2(largest) / Byte.SIZE + 1;
  }
}
