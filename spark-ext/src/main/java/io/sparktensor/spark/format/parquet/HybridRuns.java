package io.sparktensor.spark.format.parquet;

import io.sparktensor.kernels.TensorException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import org.apache.parquet.bytes.BytesUtils;

/** Small integers in Parquet's mix of repeated and bit-packed runs: levels or dictionary keys. */
final class HybridRuns {
  private final ByteBuffer bytes;
  private final ByteBuffer padded;
  private final int bits;
  private final long mask;
  private long left;
  private boolean packed;
  private int repeated;
  private long bit;

  /** Reads what remains of {@code bytes}, which is part of a {@link Page}. */
  HybridRuns(ByteBuffer bytes, int bits) {
    if (bits < 0 || bits > Integer.SIZE) {
      throw new TensorException("a page claims integers of " + bits + " bits");
    }
    this.bytes = bytes;
    this.padded = bytes.duplicate().clear().order(ByteOrder.LITTLE_ENDIAN);
    this.bits = bits;
    this.mask = (1L << bits) - 1;
    // Integers of no bits are all zero, whatever is stored.
    this.left = bits == 0 ? Long.MAX_VALUE : 0;
  }

  /** Reads a page's levels, which go up to {@code highest}, and leaves the buffer as it is. */
  static HybridRuns levels(ByteBuffer bytes, int highest) {
    return new HybridRuns(bytes.duplicate(), BytesUtils.getWidthFromMaxInt(highest));
  }

  int peek() {
    if (left == 0) {
      startRun();
    }
    return packed ? unpack(bit) : repeated;
  }

  /** Returns how many integers, at least one, are known to equal the next. */
  int equalCount() {
    if (left == 0) {
      startRun();
    }
    return packed ? 1 : (int) Math.min(left, Integer.MAX_VALUE);
  }

  /** Passes at most {@link #equalCount} integers. */
  void skip(int count) {
    if (left == 0) {
      startRun();
    }
    left -= count;
    bit += (long) count * bits;
  }

  void read(int[] target, int count) {
    for (int done = 0; done < count; ) {
      if (left == 0) {
        startRun();
      }
      int step = (int) Math.min(left, count - done);
      if (packed) {
        for (int i = 0; i < step; i++) {
          target[done + i] = unpack(bit + (long) i * bits);
        }
      } else {
        Arrays.fill(target, done, done + step, repeated);
      }
      skip(step);
      done += step;
    }
  }

  private int unpack(long at) {
    return (int) ((padded.getLong((int) (at >>> 3)) >>> (at & 7)) & mask);
  }

  private void startRun() {
    while (left == 0) {
      long header = header();
      packed = (header & 1) == 1;
      bit = (long) bytes.position() * Byte.SIZE;
      if (packed) {
        // Some writers leave out the end of the last group of eight.
        int length = (int) Math.min((header >>> 1) * bits, bytes.remaining());
        left = (long) length * Byte.SIZE / bits;
        bytes.position(bytes.position() + length);
      } else {
        left = header >>> 1;
        repeated = unpack(bit);
        bytes.position(bytes.position() + (bits + 7) / Byte.SIZE);
      }
    }
  }

  private long header() {
    long header = 0;
    for (int shift = 0; shift < Integer.SIZE && bytes.hasRemaining(); shift += 7) {
      byte next = bytes.get();
      header |= (next & 0x7fL) << shift;
      if (next >= 0) {
        return header;
      }
    }
    throw new TensorException("a page holds fewer values than it claims");
  }
}
