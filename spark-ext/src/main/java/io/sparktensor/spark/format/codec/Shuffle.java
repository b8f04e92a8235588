package io.sparktensor.spark.format.codec;

import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteOrder;

/**
 * Undoes shuffles. A shuffle cuts the elements into planes: the first holds the first byte, or bit,
 * of each. Bytes that make no whole element follow as they were.
 *
 * <p>The usual widths take a word from each plane, and transpose the words by exchanging bytes,
 * then pairs, then halves.
 */
final class Shuffle {
  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  private static final long BYTES = 0x00FF00FF00FF00FFL;
  private static final long PAIRS = 0x0000FFFF0000FFFFL;
  private static final long HALVES = 0x00000000FFFFFFFFL;

  private Shuffle() {}

  static void undoBytes(int width, byte[] in, int from, int length, byte[] out, int to) {
    int count = length / width;
    int done =
        switch (width) {
          case 1 -> copy(in, from, count, out, to);
          case 2 -> undo2(in, from, count, out, to);
          case 4 -> undo4(in, from, count, out, to);
          case 8 -> undo8(in, from, count, out, to);
          default -> 0;
        };
    for (int i = done; i < count; i++) {
      for (int plane = 0; plane < width; plane++) {
        out[to + i * width + plane] = in[from + plane * count + i];
      }
    }
    copy(in, from + count * width, length % width, out, to + count * width);
  }

  /** Overwrites {@code in}. The number of elements is a multiple of 8. */
  static void undoBits(int width, byte[] in, int length, byte[] out, int to) {
    int count = length / width;
    for (int plane = 0; plane < width; plane++) {
      undoBytes(Byte.SIZE, in, plane * count, count, out, to + plane * count);
    }
    for (int i = 0; i < count * width; i += Long.BYTES) {
      WORDS.set(in, i, transposedBits(word(out, to + i)));
    }
    undoBytes(width, in, 0, length, out, to);
  }

  private static long transposedBits(long square) {
    long moved = (square ^ (square >>> 7)) & 0x00AA00AA00AA00AAL;
    square ^= moved ^ (moved << 7);
    moved = (square ^ (square >>> 14)) & 0x0000CCCC0000CCCCL;
    square ^= moved ^ (moved << 14);
    moved = (square ^ (square >>> 28)) & 0x00000000F0F0F0F0L;
    return square ^ moved ^ (moved << 28);
  }

  private static int copy(byte[] in, int from, int count, byte[] out, int to) {
    System.arraycopy(in, from, out, to, count);
    return count;
  }

  private static int undo2(byte[] in, int from, int count, byte[] out, int to) {
    int whole = count & -Long.BYTES;
    for (int i = 0; i < whole; i += Long.BYTES) {
      long a = word(in, from + i);
      long b = word(in, from + count + i);
      long even = evens(a, b, BYTES, 8);
      long odd = odds(a, b, BYTES, 8);
      putHalves(evens(even, odd, PAIRS, 16), odds(even, odd, PAIRS, 16), out, to + 2 * i, 8);
    }
    return whole;
  }

  private static int undo4(byte[] in, int from, int count, byte[] out, int to) {
    int whole = count & -Long.BYTES;
    for (int i = 0; i < whole; i += Long.BYTES) {
      long a = word(in, from + i);
      long b = word(in, from + count + i);
      long c = word(in, from + 2 * count + i);
      long d = word(in, from + 3 * count + i);
      long ab0 = evens(a, b, BYTES, 8);
      long ab1 = odds(a, b, BYTES, 8);
      long cd0 = evens(c, d, BYTES, 8);
      long cd1 = odds(c, d, BYTES, 8);
      int at = to + 4 * i;
      putHalves(evens(ab0, cd0, PAIRS, 16), evens(ab1, cd1, PAIRS, 16), out, at, 16);
      putHalves(odds(ab0, cd0, PAIRS, 16), odds(ab1, cd1, PAIRS, 16), out, at + 8, 16);
    }
    return whole;
  }

  private static int undo8(byte[] in, int from, int count, byte[] out, int to) {
    int whole = count & -Long.BYTES;
    for (int i = 0; i < whole; i += Long.BYTES) {
      long a = word(in, from + i);
      long b = word(in, from + count + i);
      long c = word(in, from + 2 * count + i);
      long d = word(in, from + 3 * count + i);
      long e = word(in, from + 4 * count + i);
      long f = word(in, from + 5 * count + i);
      long g = word(in, from + 6 * count + i);
      long h = word(in, from + 7 * count + i);
      putPairs(
          evens(a, b, BYTES, 8),
          evens(c, d, BYTES, 8),
          evens(e, f, BYTES, 8),
          evens(g, h, BYTES, 8),
          out,
          to + 8 * i);
      putPairs(
          odds(a, b, BYTES, 8),
          odds(c, d, BYTES, 8),
          odds(e, f, BYTES, 8),
          odds(g, h, BYTES, 8),
          out,
          to + 8 * i + 8);
    }
    return whole;
  }

  /** Writes every other one of eight elements, each from the same pair of the four words. */
  private static void putPairs(long a, long b, long c, long d, byte[] out, int at) {
    putHalves(evens(a, b, PAIRS, 16), evens(c, d, PAIRS, 16), out, at, 32);
    putHalves(odds(a, b, PAIRS, 16), odds(c, d, PAIRS, 16), out, at + 16, 32);
  }

  /** Writes the low halves of two words, and their high halves {@code apart} bytes later. */
  private static void putHalves(long a, long b, byte[] out, int at, int apart) {
    WORDS.set(out, at, evens(a, b, HALVES, 32));
    WORDS.set(out, at + apart, odds(a, b, HALVES, 32));
  }

  /** Interleaves the even fields of two words. {@code mask} covers those fields. */
  private static long evens(long a, long b, long mask, int bits) {
    return a ^ (exchanged(a, b, mask, bits) << bits);
  }

  private static long odds(long a, long b, long mask, int bits) {
    return b ^ exchanged(a, b, mask, bits);
  }

  private static long exchanged(long a, long b, long mask, int bits) {
    return ((a >>> bits) ^ b) & mask;
  }

  private static long word(byte[] bytes, int at) {
    return (long) WORDS.get(bytes, at);
  }
}
