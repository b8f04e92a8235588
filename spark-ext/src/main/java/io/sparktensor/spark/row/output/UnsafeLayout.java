package io.sparktensor.spark.row.output;

import org.apache.spark.unsafe.Platform;

/** Spark's layout of arrays, and of structs of two fields. Offsets are {@link Platform}'s. */
final class UnsafeLayout {
  /** A word of NULL bits, and a word for each field. */
  static final int PAIR_BYTES = 3 * Long.BYTES;

  private UnsafeLayout() {}

  /** Returns the size of an array's header and its elements, or their locators. */
  static long arrayBytes(long length, long elementBytes) {
    return headerBytes(length) + OutputRow.padded(length * elementBytes);
  }

  /** Starts an array without NULLs, and returns where its elements or their locators go. */
  static long startArray(byte[] buffer, long offset, int length) {
    long elements = offset + headerBytes(length);
    Platform.putLong(buffer, offset, length);
    for (long nullBits = offset + Long.BYTES; nullBits < elements; nullBits += Long.BYTES) {
      Platform.putLong(buffer, nullBits, 0);
    }
    return elements;
  }

  /** Starts an array of values that all take {@code bytes}, and returns where the first goes. */
  static long startEvenArray(byte[] buffer, long offset, int length, long bytes) {
    long locators = startArray(buffer, offset, length);
    long first = locators + (long) length * Long.BYTES;
    for (long index = 0; index < length; index++) {
      long locator = OutputRow.locator(first + index * bytes - offset, bytes);
      Platform.putLong(buffer, locators + index * Long.BYTES, locator);
    }
    return first;
  }

  static void putIntegers(byte[] buffer, long offset, int[] values) {
    long elements = startArray(buffer, offset, values.length);
    for (int index = 0; index < values.length + values.length % 2; index++) {
      int value = index < values.length ? values[index] : 0;
      Platform.putInt(buffer, elements + (long) index * Integer.BYTES, value);
    }
  }

  /** Starts a struct of two values of variable length, and returns where the first goes. */
  static long startPair(byte[] buffer, long offset, long firstBytes, long secondBytes) {
    Platform.putLong(buffer, offset, 0);
    Platform.putLong(buffer, offset + Long.BYTES, OutputRow.locator(PAIR_BYTES, firstBytes));
    Platform.putLong(
        buffer, offset + 2 * Long.BYTES, OutputRow.locator(PAIR_BYTES + firstBytes, secondBytes));
    return offset + PAIR_BYTES;
  }

  /** A word for the length, then a NULL bit for each element. */
  private static long headerBytes(long length) {
    return Long.BYTES + (length + 63) / 64 * Long.BYTES;
  }
}
