package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.JpegFile.AC_CLASS;
import static io.sparktensor.gpu.image.JpegFile.CODE_LENGTHS;

import java.nio.ByteBuffer;
import java.util.Comparator;
import java.util.stream.IntStream;

/**
 * The tables of a baseline JPEG, checked as strictly as any libjpeg does, in the form that {@code
 * jpeg.cl} reads.
 */
final class JpegTables {
  private static final int COEFFICIENTS = 64;
  private static final int SYMBOLS = 256;
  private static final int NUMBERS = 4;
  private static final int COMPONENTS = 3;
  private static final int QUANTIZER_BYTES = COEFFICIENTS * Short.BYTES;
  private static final int HUFFMAN_BYTES = 2 * CODE_LENGTHS * Integer.BYTES + SYMBOLS;

  static final int BYTES = COMPONENTS * (QUANTIZER_BYTES + 2 * HUFFMAN_BYTES);

  /** The place in a block of each coefficient, in the order in which a file has them. */
  private static final int[] ZIGZAG =
      IntStream.range(0, COEFFICIENTS)
          .boxed()
          .sorted(
              Comparator.<Integer>comparingInt(at -> at / 8 + at % 8)
                  .thenComparingInt(at -> (at / 8 + at % 8) % 2 == 0 ? at % 8 : at / 8))
          .mapToInt(at -> at)
          .toArray();

  private final JpegFile jpeg;

  /** Where each table starts in the file, by its number, or 0. */
  private final int[] quantizers = new int[NUMBERS];

  private final int[] dcCodes = new int[NUMBERS];
  private final int[] acCodes = new int[NUMBERS];

  JpegTables(JpegFile jpeg) {
    this.jpeg = jpeg;
  }

  /**
   * Each is its name, and 64 numbers of one byte or of two. Returns false unless they fill the
   * segment.
   */
  boolean addQuantizers(JpegFile.Segment segment) {
    int at = segment.start() + 4;
    while (at < segment.end()) {
      int name = jpeg.unsigned(at);
      if (name >> 4 > 1 || (name & 15) >= NUMBERS) {
        return false;
      }
      quantizers[name & 15] = at;
      at += 1 + COEFFICIENTS * (1 + (name >> 4));
    }
    return at == segment.end();
  }

  /** Returns false unless sound Huffman tables fill the segment. */
  boolean addCodes(JpegFile.Segment segment) {
    int at = segment.start() + 4;
    while (at + CODE_LENGTHS < segment.end()) {
      int name = jpeg.unsigned(at);
      int symbols = symbolCount(at);
      int first = at + 1 + CODE_LENGTHS;
      if ((name & ~AC_CLASS) >= NUMBERS || symbols < 0 || first + symbols > segment.end()) {
        return false;
      }
      if (name < AC_CLASS
          && IntStream.range(first, first + symbols).anyMatch(size -> jpeg.unsigned(size) > 15)) {
        return false;
      }
      (name < AC_CLASS ? dcCodes : acCodes)[name & 15] = at;
      at = first + symbols;
    }
    return at == segment.end();
  }

  /** Returns -1 if the table has more codes than their lengths allow. */
  private int symbolCount(int table) {
    int symbols = 0;
    for (int length = 1, code = 0; length <= CODE_LENGTHS; length++, code *= 2) {
      symbols += jpeg.unsigned(table + length);
      code += jpeg.unsigned(table + length);
      if (code >= 1 << length || symbols > SYMBOLS) {
        return -1;
      }
    }
    return symbols;
  }

  /**
   * {@code codes} has the number of the DC table in its high four bits, and that of the AC table in
   * its low.
   */
  boolean has(int quantizer, int codes) {
    return Math.max(quantizer, Math.max(codes >> 4, codes & 15)) < NUMBERS
        && quantizers[quantizer] > 0
        && dcCodes[codes >> 4] > 0
        && acCodes[codes & 15] > 0;
  }

  /** Writes one component's part of the {@link #BYTES} that start at {@code start}. */
  void write(int component, int quantizer, int codes, ByteBuffer target, int start) {
    int table = quantizers[quantizer];
    boolean wide = jpeg.unsigned(table) >> 4 == 1;
    for (int index = 0; index < COEFFICIENTS; index++) {
      int step = wide ? jpeg.twoBytes(table + 1 + 2 * index) : jpeg.unsigned(table + 1 + index);
      target.putShort(
          start + component * QUANTIZER_BYTES + ZIGZAG[index] * Short.BYTES, (short) step);
    }
    int first = start + COMPONENTS * QUANTIZER_BYTES + 2 * component * HUFFMAN_BYTES;
    writeCode(dcCodes[codes >> 4], target, first);
    writeCode(acCodes[codes & 15], target, first + HUFFMAN_BYTES);
  }

  private void writeCode(int table, ByteBuffer target, int start) {
    int symbols = 0;
    for (int length = 1, code = 0; length <= CODE_LENGTHS; length++, code *= 2) {
      target.putInt(start + (CODE_LENGTHS + length - 1) * Integer.BYTES, symbols - code);
      symbols += jpeg.unsigned(table + length);
      code += jpeg.unsigned(table + length);
      target.putInt(start + (length - 1) * Integer.BYTES, code << (CODE_LENGTHS - length));
    }
    target.put(start + HUFFMAN_BYTES - SYMBOLS, jpeg.file, table + 1 + CODE_LENGTHS, symbols);
  }
}
