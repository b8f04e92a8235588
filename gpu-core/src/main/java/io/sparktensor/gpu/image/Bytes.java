package io.sparktensor.gpu.image;

import java.nio.charset.StandardCharsets;

/** Reads and writes the tags and numbers that image files are made of. */
final class Bytes {
  private Bytes() {}

  static boolean holds(byte[] file, int at, String tag) {
    return at <= file.length - tag.length() && tag.equals(text(file, at, tag.length()));
  }

  static String text(byte[] file, int at, int length) {
    return new String(file, at, length, StandardCharsets.ISO_8859_1);
  }

  static long littleEndian(byte[] data, int at, int length) {
    long value = 0;
    for (int offset = 0; offset < length; offset++) {
      value |= (data[at + offset] & 255L) << (Byte.SIZE * offset);
    }
    return value;
  }

  static void putLittleEndian(byte[] data, int at, int length, long value) {
    for (int offset = 0; offset < length; offset++) {
      data[at + offset] = (byte) (value >> (Byte.SIZE * offset));
    }
  }

  /** Changes the byte order of numbers of {@code length} bytes. */
  static void reverseEach(byte[] data, int length) {
    for (int at = 0; length > 1 && at < data.length; at += length) {
      putLittleEndian(
          data,
          at,
          length,
          Long.reverseBytes(littleEndian(data, at, length)) >>> (Long.SIZE - Byte.SIZE * length));
    }
  }
}
