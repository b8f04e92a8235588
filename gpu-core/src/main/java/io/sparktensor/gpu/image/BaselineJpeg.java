package io.sparktensor.gpu.image;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A JPEG that a GPU can decode: one sequential scan of grey, 4:4:4, 4:2:2 or 4:2:0, with flawless
 * headers. The host judges every other file, so the same ones are refused on every device.
 */
final class BaselineJpeg {
  private static final int HEADER_WORDS = 12;
  private static final int HEADER_BYTES = HEADER_WORDS * Integer.BYTES + JpegTables.BYTES;
  private static final int INTERVAL_BYTES = 2 * Integer.BYTES;

  /** The kernels read this far past the last symbol's start. */
  private static final int SPARE_BYTES = 20;

  /** Shorter chunks take more rounds to fall into step, and longer ones make each round slow. */
  private static final int MIN_CHUNK_BYTES = 128;

  private static final int MAX_CHUNK_BYTES = 384;

  /** A stream that never falls into step is read by one work-item, so its length is bounded. */
  private static final int MAX_CODED_BYTES = 64 << 20;

  /** libjpeg's own limit. */
  private static final int MAX_SIDE = 65_500;

  private static final int ALL_COEFFICIENTS = 0x003f;

  private final JpegFile jpeg;
  private final JpegTables tables;
  private final JpegFile.Segment scan;
  private final int bands;

  private BaselineJpeg(JpegFile jpeg, ImageMode mode) {
    this.jpeg = jpeg;
    this.tables = new JpegTables(jpeg);
    this.scan = jpeg.segments.get(jpeg.segments.size() - 1);
    this.bands =
        switch (mode) {
          case L -> 1;
          case RGB -> 3;
          case RGBA -> 4;
          case UNCHANGED -> jpeg.bands();
        };
  }

  /** Returns null for any other file. */
  static @Nullable BaselineJpeg of(byte[] file, ImageMode mode) {
    if (ImageFormat.of(file) != ImageFormat.JPEG) {
      return null;
    }
    try {
      JpegFile jpeg = new JpegFile(file, JpegFile.Container.NONE);
      jpeg.checkedType(ImageLimits.DEFAULT);
      BaselineJpeg baseline = new BaselineJpeg(jpeg, mode);
      return jpeg.isOrdinary() && baseline.readSegments() && baseline.hasPlainScan()
          ? baseline
          : null;
    } catch (TensorException refused) {
      return null;
    }
  }

  private boolean readSegments() {
    for (JpegFile.Segment segment : jpeg.segments) {
      int length = segment.end() - segment.start() - 4;
      boolean sound =
          switch (segment.marker()) {
            case JpegFile.QUANTIZATION_TABLE -> tables.addQuantizers(segment);
            case JpegFile.HUFFMAN_TABLE -> tables.addCodes(segment);
            case JpegFile.RESTART_INTERVAL -> length == 2;
            case JpegFile.BASELINE, JpegFile.EXTENDED ->
                segment.start() + 4 == jpeg.frame && length == 6 + 3 * jpeg.bands();
            case JpegFile.SCAN -> segment.equals(scan) && length == 4 + 2 * jpeg.bands();
            default -> false;
          };
      if (!sound) {
        return false;
      }
    }
    return true;
  }

  private boolean hasPlainScan() {
    int sampling = jpeg.unsigned(jpeg.frame + 7);
    return scan.marker() == JpegFile.SCAN
        && jpeg.unsigned(scan.start() + 4) == jpeg.bands()
        && jpeg.twoBytes(scan.end() - 3) == ALL_COEFFICIENTS
        && jpeg.unsigned(scan.end() - 1) == 0
        && IntStream.of(sampling >> 4, sampling & 15).allMatch(blocks -> blocks >= 1 && blocks <= 4)
        && Math.max(jpeg.width(), jpeg.height()) <= MAX_SIDE
        && codedBytes() <= MAX_CODED_BYTES
        && IntStream.range(0, jpeg.bands())
            .allMatch(
                band ->
                    jpeg.unsigned(scan.start() + 5 + 2 * band)
                            == jpeg.unsigned(jpeg.frame + 6 + 3 * band)
                        && tables.has(quantizer(band), codes(band)));
  }

  private int quantizer(int component) {
    return jpeg.unsigned(jpeg.frame + 8 + 3 * component);
  }

  private int codes(int component) {
    return jpeg.unsigned(scan.start() + 6 + 2 * component);
  }

  private int codedBytes() {
    return scan.dataEnd() - scan.end();
  }

  private int orientation() {
    return jpeg.orientation() >= 1 && jpeg.orientation() <= 8 ? jpeg.orientation() : 1;
  }

  /** Returns the type of the upright pixels. */
  TensorType type() {
    return new TensorType(
        DType.UINT8,
        orientation() >= 5
            ? Shape.of(jpeg.width(), jpeg.height(), bands)
            : Shape.of(jpeg.height(), jpeg.width(), bands));
  }

  private int blocksInUnit() {
    return (jpeg.lumaSampling() >> 4) * (jpeg.lumaSampling() & 15) + jpeg.bands() - 1;
  }

  int blocks() {
    return jpeg.units() * blocksInUnit();
  }

  private int unitsInInterval() {
    return jpeg.restartInterval > 0 ? Math.min(jpeg.restartInterval, jpeg.units()) : jpeg.units();
  }

  private int intervals() {
    return (jpeg.units() - 1) / unitsInInterval() + 1;
  }

  /** Returns how much room {@link #pack} needs. */
  int packedBytes() {
    return HEADER_BYTES + (intervals() + 1) * INTERVAL_BYTES + codedBytes() + SPARE_BYTES;
  }

  /**
   * Writes the header, the restart intervals and the coded data, as {@code jpeg.cl} reads them.
   *
   * @return the number of chunks, or 0 if the data's markers are not those of a sound file
   */
  int pack(ByteBuffer target) {
    int intervals = intervals();
    int[] starts =
        unstuff(target.position(HEADER_BYTES + (intervals + 1) * INTERVAL_BYTES).slice());
    if (starts == null) {
      return 0;
    }
    // Chunks are sized so that they fill their work-groups.
    int items = ceiling(starts[intervals], MAX_CHUNK_BYTES * JpegKernels.GROUP) * JpegKernels.GROUP;
    int chunkBytes = Math.max(MIN_CHUNK_BYTES, ceiling(starts[intervals], items));
    int chunks = 0;
    target.position(HEADER_BYTES);
    for (int interval = 0; interval < intervals; interval++) {
      target.putInt(starts[interval]).putInt(chunks);
      chunks += ceiling(starts[interval + 1] - starts[interval], chunkBytes);
    }
    target.putInt(starts[intervals]).putInt(chunks);
    target.position(0).putInt(jpeg.width()).putInt(jpeg.height()).putInt(jpeg.bands());
    target
        .putInt(jpeg.lumaSampling() >> 4)
        .putInt(jpeg.lumaSampling() & 15)
        .putInt(bands)
        .putInt(orientation());
    target.putInt(blocks()).putInt(unitsInInterval() * blocksInUnit()).putInt(intervals);
    target.putInt(chunkBytes).putInt(chunks);
    for (int component = 0; component < jpeg.bands(); component++) {
      tables.write(component, quantizer(component), codes(component), target, target.position());
    }
    return chunks;
  }

  private static int ceiling(int dividend, int divisor) {
    return (dividend - 1) / divisor + 1;
  }

  /**
   * Copies the coded data without its restart markers, and without the zero after each 0xff.
   * Returns where each interval starts and the last one ends, or null if one is empty, missing or
   * out of turn.
   */
  private int @Nullable [] unstuff(ByteBuffer target) {
    byte[] file = jpeg.file;
    int[] starts = new int[intervals() + 1];
    int interval = 0;
    int from = scan.end();
    for (int at = jpeg.fullBytes.nextSetBit(from);
        at >= 0 && at < scan.dataEnd();
        at = jpeg.fullBytes.nextSetBit(at + 1)) {
      int code = jpeg.unsigned(at + 1);
      target.put(file, from, at - from + (code == 0 ? 1 : 0));
      from = ++at + 1;
      if (code != 0) {
        if (code != JpegFile.FIRST_RESTART + interval % 8
            || interval + 2 == starts.length
            || target.position() == starts[interval]) {
          return null;
        }
        starts[++interval] = target.position();
      }
    }
    target.put(file, from, scan.dataEnd() - from);
    starts[interval + 1] = target.position();
    target.put(new byte[SPARE_BYTES]);
    return interval + 2 == starts.length && starts[interval + 1] > starts[interval] ? starts : null;
  }
}
