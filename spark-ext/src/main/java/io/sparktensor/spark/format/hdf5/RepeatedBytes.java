package io.sparktensor.spark.format.hdf5;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.spark.format.store.Elements;
import java.nio.ByteBuffer;

/** Some bytes over and over, up to {@code size}. */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
record RepeatedBytes(byte[] pattern, long size) implements ByteSource {
  private static final int ELEMENTS_AT_ONCE = 1024;

  static RepeatedBytes ofElement(byte[] element, long size) {
    byte[] many = new byte[ELEMENTS_AT_ONCE * element.length];
    Elements.fill(many, element);
    return new RepeatedBytes(many, size);
  }

  @Override
  public void read(long position, ByteBuffer target) {
    for (long next = position; target.hasRemaining(); ) {
      int offset = (int) (next % pattern.length);
      int count = Math.min(target.remaining(), pattern.length - offset);
      target.put(pattern, offset, count);
      next += count;
    }
  }

  @Override
  public long shortestRead() {
    return 1;
  }
}
