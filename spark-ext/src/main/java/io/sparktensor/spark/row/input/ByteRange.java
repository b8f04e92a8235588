package io.sparktensor.spark.row.input;

import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.array.ByteArrayMethods;
import org.jspecify.annotations.Nullable;

/** Borrowed bytes, on or off the heap, addressed as Spark's {@link Platform} does. */
final class ByteRange {
  private @Nullable Object base;
  private long offset;
  private int length;

  void pointTo(@Nullable Object base, long offset, int length) {
    this.base = base;
    this.offset = offset;
    this.length = length;
  }

  int length() {
    return length;
  }

  void copyTo(@Nullable Object target, long targetOffset) {
    Platform.copyMemory(base, offset, target, targetOffset, length);
  }

  /** Returns a copy of at most {@code limit} leading bytes. */
  byte[] head(int limit) {
    byte[] bytes = new byte[Math.min(limit, length)];
    Platform.copyMemory(base, offset, bytes, Platform.BYTE_ARRAY_OFFSET, bytes.length);
    return bytes;
  }

  boolean holds(byte[] bytes) {
    return length == bytes.length
        && ByteArrayMethods.arrayEquals(base, offset, bytes, Platform.BYTE_ARRAY_OFFSET, length);
  }
}
