package io.sparktensor.spark.format.codec;

import java.io.EOFException;
import java.io.IOException;

/**
 * Blosc's own compression. The top three bits of a token are 0 before literal bytes, and otherwise
 * the length of a copy from earlier output.
 */
final class BloscLz {
  private static final int LOW_BITS = 31;

  /** This length goes on in the next bytes, up to the first that is not 255. */
  private static final int LONG_COPY = 7;

  /** This distance goes on in the next two bytes. */
  private static final int FAR = 8191;

  private BloscLz() {}

  static int unpack(byte[] packed, int offset, int length, byte[] target, int start, int room)
      throws IOException {
    int end = offset + length;
    int in = offset;
    int out = start;
    while (in < end) {
      // The first token's top bits are a marker.
      int token = packed[in] & (in == offset ? LOW_BITS : 0xFF);
      in++;
      long count = token >> 5;
      if (count == 0) {
        int literals = token + 1;
        if (literals > end - in) {
          throw new EOFException();
        }
        if (literals > start + room - out) {
          throw BlockFormat.overflow(room);
        }
        System.arraycopy(packed, in, target, out, literals);
        in += literals;
        out += literals;
        continue;
      }
      for (boolean goesOn = count == LONG_COPY; goesOn; ) {
        int more = byteAt(packed, in++, end);
        count += more;
        goesOn = more == 0xFF;
      }
      count += 2;
      int distance = (token & LOW_BITS) << 8 | byteAt(packed, in++, end);
      if (distance == FAR) {
        distance += byteAt(packed, in, end) << 8 | byteAt(packed, in + 1, end);
        in += 2;
      }
      int from = out - distance - 1;
      if (from < start) {
        throw new IOException("it copies from before its start");
      }
      if (count > start + room - out) {
        throw BlockFormat.overflow(room);
      }
      // A copy that overlaps itself repeats its bytes, so each step can be twice the last.
      for (int stop = out + (int) count; out < stop; ) {
        int step = Math.min(out - from, stop - out);
        System.arraycopy(target, from, target, out, step);
        out += step;
      }
    }
    return out - start;
  }

  private static int byteAt(byte[] packed, int index, int end) throws EOFException {
    if (index >= end) {
      throw new EOFException();
    }
    return packed[index] & 0xFF;
  }
}
