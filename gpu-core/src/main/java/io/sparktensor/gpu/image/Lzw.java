package io.sparktensor.gpu.image;

import java.io.IOException;

/**
 * The LZW of GIF and of TIFF. Each string in the table has been written out before, so the table
 * holds only where, and how long it is.
 */
final class Lzw {
  private static final int MAX_CODE_BITS = 12;
  private static final int MAX_CODES = 1 << MAX_CODE_BITS;

  private final int[] starts = new int[MAX_CODES];
  private final int[] lengths = new int[MAX_CODES];

  /** Fills {@code output} as far as the codes reach, and returns how far that is. */
  int decodeGif(byte[] input, int symbolBits, byte[] output) throws IOException {
    return decode(input, input.length, symbolBits, /* asInGif= */ true, output, output.length);
  }

  /** Like {@link #decodeGif}. Before TIFF 5 the codes were GIF's, which shows in the first one. */
  int decodeTiff(byte[] input, int inputBytes, byte[] output, int outputBytes) throws IOException {
    boolean asInGif = inputBytes > 1 && input[0] == 0 && (input[1] & 1) != 0;
    return decode(input, inputBytes, Byte.SIZE, asInGif, output, outputBytes);
  }

  /** GIF's codes start at a byte's lowest bit. TIFF's start at its highest, and widen one early. */
  private int decode(
      byte[] input, int inputBytes, int symbolBits, boolean asInGif, byte[] output, int outputBytes)
      throws IOException {
    int clear = 1 << symbolBits;
    int end = clear + 1;
    int early = asInGif ? 0 : 1;
    int next = end + 1;
    int width = symbolBits + 1;
    int previousLength = 0;
    int buffer = 0;
    int buffered = 0;
    int from = 0;
    int to = 0;
    while (to < outputBytes) {
      for (; buffered < width; buffered += Byte.SIZE) {
        if (from == inputBytes) {
          return to;
        }
        int octet = input[from++] & 255;
        buffer = asInGif ? buffer | octet << buffered : buffer << Byte.SIZE | octet;
      }
      buffered -= width;
      int code = (asInGif ? buffer : buffer >>> buffered) & ((1 << width) - 1);
      buffer = asInGif ? buffer >>> width : buffer;
      if (code == end) {
        return to;
      }
      if (code == clear) {
        next = end + 1;
        width = symbolBits + 1;
        previousLength = 0;
        continue;
      }
      if (previousLength > 0 && next < MAX_CODES) {
        starts[next] = to - previousLength;
        lengths[next++] = previousLength + 1;
      }
      if (code >= next) {
        throw new IOException("LZW code " + code + " is not defined");
      }
      if (code < clear) {
        output[to] = (byte) code;
        previousLength = 1;
      } else {
        previousLength = Math.min(lengths[code], outputBytes - to);
        // The newest string ends with the first byte that is written here.
        int last = previousLength - 1;
        System.arraycopy(output, starts[code], output, to, last);
        output[to + last] = output[starts[code] + last];
      }
      to += previousLength;
      if (next + early >= 1 << width && width < MAX_CODE_BITS) {
        width++;
      }
    }
    return to;
  }
}
