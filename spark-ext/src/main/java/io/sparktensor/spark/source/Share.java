package io.sparktensor.spark.source;

import java.io.Serializable;
import java.math.BigInteger;
import org.apache.spark.sql.execution.datasources.PartitionedFile;

/**
 * A task's part of something: from {@code start} to {@code end} of {@code whole}. Tasks share out
 * anything else in the same proportion, and so agree without talking.
 */
record Share(long start, long end, long whole) implements Serializable {
  static Share of(PartitionedFile split) {
    return new Share(split.start(), split.start() + split.length(), split.fileSize());
  }

  /** Returns this share of {@code count} things. */
  Share of(long count) {
    return new Share(before(start, count), before(end, count), count);
  }

  private long before(long position, long count) {
    if (position <= 0 || position >= whole) {
      return position <= 0 ? 0 : count;
    }
    return BigInteger.valueOf(count)
        .multiply(BigInteger.valueOf(position))
        .add(BigInteger.valueOf(whole - 1))
        .divide(BigInteger.valueOf(whole))
        .longValueExact();
  }

  /** Things that cannot be divided all go to the share that has the start. */
  Share of(long count, boolean isDivisible) {
    Share one = of(1);
    return isDivisible ? of(count) : new Share(one.start * count, one.end * count, count);
  }

  /** Returns the share of a stretch of the whole. */
  Share within(long first, long length) {
    return new Share(
        Math.max(0, Math.min(start - first, length)),
        Math.max(0, Math.min(end - first, length)),
        length);
  }

  boolean isEmpty() {
    return start == end;
  }
}
