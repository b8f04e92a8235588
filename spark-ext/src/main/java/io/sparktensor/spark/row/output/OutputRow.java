package io.sparktensor.spark.row.output;

import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.kernels.TensorException;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.array.ByteArrayMethods;
import org.apache.spark.unsafe.bitset.BitSetMethods;

/** One reused {@link UnsafeRow}: a copy of a row in which NULL fields are then given values. */
public final class OutputRow {
  private final UnsafeRow row;
  private byte[] buffer = new byte[64];
  private int size;

  public OutputRow(int fields) {
    row = new UnsafeRow(fields);
  }

  /** Starts from the bytes of an {@link UnsafeRow} with the same fields. */
  public void start(byte[] rows, int offset, int length) {
    size = 0;
    grow(length, false);
    System.arraycopy(rows, offset, buffer, 0, length);
  }

  /** Returns the row, which is good until the next {@link #start}. */
  public UnsafeRow row() {
    row.pointTo(buffer, size);
    return row;
  }

  /**
   * Returns the row with a last field that ends in {@code bytes} of native memory, without copying
   * those: the row so far and the field's {@code header} are written over what precedes them.
   */
  UnsafeRow endingAt(int field, byte[] header, int headerBytes, long address, int bytes) {
    set(field, locator(size, (long) headerBytes + bytes));
    long start = address - headerBytes - size;
    Platform.copyMemory(buffer, Platform.BYTE_ARRAY_OFFSET, null, start, size);
    Platform.copyMemory(header, Platform.BYTE_ARRAY_OFFSET, null, start + size, headerBytes);
    row.pointTo(null, start, size + headerBytes + bytes);
    return row;
  }

  int size() {
    return size;
  }

  /** Returns the row's bytes, which {@link #reserve} may move. */
  byte[] buffer() {
    return buffer;
  }

  /** Sets a field of fixed length. */
  void set(int field, long word) {
    BitSetMethods.unset(buffer, Platform.BYTE_ARRAY_OFFSET, field);
    long words =
        (long) Platform.BYTE_ARRAY_OFFSET + UnsafeRow.calculateBitSetWidthInBytes(row.numFields());
    Platform.putLong(buffer, words + (long) field * Long.BYTES, word);
  }

  /** Makes the field last written NULL again, and cuts the row back to its {@code size} before. */
  void withdraw(int field, int size) {
    set(field, 0);
    BitSetMethods.set(buffer, Platform.BYTE_ARRAY_OFFSET, field);
    this.size = size;
  }

  /** Makes room for a field of variable length. Returns its {@link Platform} offset. */
  long reserve(int field, long length) {
    int start = size;
    grow(padded(length), true);
    if (length > 0) {
      // Spark compares and hashes nested values by their bytes, padding included.
      Platform.putLong(buffer, (long) Platform.BYTE_ARRAY_OFFSET + size - Long.BYTES, 0);
    }
    set(field, locator(start, length));
    return (long) Platform.BYTE_ARRAY_OFFSET + start;
  }

  private void grow(long bytes, boolean forResult) {
    long needed = size + bytes;
    if (needed > ByteArrayMethods.MAX_ROUNDED_ARRAY_LENGTH) {
      throw new TensorException(
          "the result makes a row of at least %s bytes; Spark's rows hold at most %s"
              .formatted(needed, ByteArrayMethods.MAX_ROUNDED_ARRAY_LENGTH));
    }
    if (forResult) {
      Heap.require(bytes, "the result");
    }
    if (needed > buffer.length) {
      long roomy = Math.max(needed, buffer.length * 3L / 2);
      byte[] larger = new byte[(int) Math.min(roomy, ByteArrayMethods.MAX_ROUNDED_ARRAY_LENGTH)];
      System.arraycopy(buffer, 0, larger, 0, size);
      buffer = larger;
    }
    size = (int) needed;
  }

  static long padded(long bytes) {
    return (bytes + 7) & ~7L;
  }

  /** Returns the word by which a row or array finds a value of variable length. */
  static long locator(long offset, long length) {
    return offset << 32 | length;
  }

  /** Returns the bytes of a row whose only field is NULL. */
  public static byte[] nullField() {
    byte[] bytes = new byte[2 * Long.BYTES];
    BitSetMethods.set(bytes, Platform.BYTE_ARRAY_OFFSET, 0);
    return bytes;
  }
}
