package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.ImageFormat.JPEG;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.VarHandle;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.Set;
import java.util.stream.IntStream;

/** What a JPEG's segments say, before any pixel is decoded. */
final class JpegFile {
  /** What a TIFF says of the bands of the JPEG that is one of its tiles. */
  enum Container {
    NONE,
    YCBCR,
    AS_STORED
  }

  /**
   * A segment that is not metadata. It starts with its marker. A scan's coded data lies between
   * {@code end} and {@code dataEnd}.
   */
  record Segment(int marker, int start, int end, int dataEnd) {}

  static final int BASELINE = 0xc0;
  static final int EXTENDED = 0xc1;
  private static final int PROGRESSIVE = 0xc2;
  static final int HUFFMAN_TABLE = 0xc4;
  private static final int LAST_FRAME_KIND = 0xcf;
  static final int FIRST_RESTART = 0xd0;
  private static final int START_OF_IMAGE = 0xd8;
  private static final int END_OF_IMAGE = 0xd9;
  static final int SCAN = 0xda;
  static final int QUANTIZATION_TABLE = 0xdb;
  static final int RESTART_INTERVAL = 0xdd;
  private static final int FIRST_METADATA = 0xe0;

  private static final int BLOCK_SIDE = 8;
  static final int CODE_LENGTHS = 16;
  static final int AC_CLASS = 0x10;
  private static final int FULL_SAMPLING = 0x11;

  /** Luma's in 4:4:4, 4:2:2 and 4:2:0, whose chroma every libjpeg enlarges alike. */
  private static final Set<Integer> USUAL_SAMPLINGS = Set.of(FULL_SAMPLING, 0x21, 0x22);

  /** Each scan costs a pass over the whole image. Encoders write about ten. */
  private static final int MAX_SCANS = 100;

  /** A block takes at least a bit, and covers at most 16 x 16 pixels in some component. */
  private static final long MAX_PIXELS_PER_BYTE = 8 * 16 * 16;

  private static final VarHandle WORDS =
      MethodHandles.byteArrayViewVarHandle(long[].class, ByteOrder.LITTLE_ENDIAN);

  final byte[] file;

  /** Where the file has 0xff, which starts each marker. */
  final BitSet fullBytes;

  final Container container;
  final List<Segment> segments = new ArrayList<>();

  /** Where the frame's header starts, after its marker and length. */
  int frame = -1;

  /** Where the first scan starts among the {@link #essentials}. */
  int firstScan;

  int restartInterval;
  int adobeTransform = -1;
  boolean progressive;
  boolean lacksEnd;

  /** The Huffman tables so far, by their first byte: a class and a number. */
  private final BitSet huffmanTables = new BitSet();

  private int essentialBytes = 2;
  private int scans;
  private int finishedCoefficients;
  private boolean lacksHuffmanTable;
  private boolean jfif;
  private int exifOrientation;
  private int xmpOrientation;

  JpegFile(byte[] file, Container container) {
    this.file = file;
    this.fullBytes = findFullBytes(file);
    this.container = container;

    readSegments();
  }

  private void readSegments() {
    int at = nextMarker(2);
    while (at < file.length && unsigned(at + 1) != END_OF_IMAGE) {
      int marker = unsigned(at + 1);
      int end = at + 2 + Math.max(2, twoBytes(at + 2));
      if (end > file.length) {
        throw JPEG.cutShort();
      }
      int next = nextMarker(end);
      if (marker >= FIRST_METADATA) {
        readMetadata(at + 4, end - at - 4);
      } else {
        readCoding(marker, at, end);
        Segment segment = new Segment(marker, at, end, marker == SCAN ? next : end);
        segments.add(segment);
        essentialBytes += segment.dataEnd() - at;
      }
      if (marker >= BASELINE && marker <= LAST_FRAME_KIND && marker != HUFFMAN_TABLE) {
        if (marker > PROGRESSIVE) {
          throw JPEG.unsupported("lossless, hierarchical or arithmetic coding");
        }
        frame = frame < 0 ? at + 4 : frame;
      }
      if (marker == SCAN && ++scans > MAX_SCANS) {
        throw JPEG.unsupported("more than " + MAX_SCANS + " scans");
      }
      at = next;
    }
    lacksEnd = at == file.length;
    essentialBytes += 2;
  }

  private void readCoding(int marker, int at, int end) {
    progressive |= marker == PROGRESSIVE;
    if (marker == HUFFMAN_TABLE) {
      readHuffmanTables(at + 4, end);
    }
    if (marker == RESTART_INTERVAL) {
      restartInterval = twoBytes(end - 2);
    }
    if (marker == SCAN) {
      firstScan = scans == 0 ? essentialBytes : firstScan;
      readScanHeader(at + 4, end);
    }
  }

  /** A table is its name, how many codes it has of each length, and a byte for each code. */
  private void readHuffmanTables(int start, int end) {
    int at = start;
    while (at + CODE_LENGTHS < end) {
      huffmanTables.set(unsigned(at));
      at +=
          1
              + CODE_LENGTHS
              + IntStream.rangeClosed(at + 1, at + CODE_LENGTHS).map(this::unsigned).sum();
    }
  }

  /** It names bands with their tables, then a range of coefficients, then a range of their bits. */
  private void readScanHeader(int start, int end) {
    int first = unsigned(end - 3);
    int last = unsigned(end - 2);
    int bits = unsigned(end - 1);
    boolean usesDc = first == 0 && (bits >> 4) == 0;
    for (int band = start + 1; band < end - 3; band += 2) {
      int tables = unsigned(band + 1);
      lacksHuffmanTable |= usesDc && !huffmanTables.get(tables >> 4);
      lacksHuffmanTable |= last > 0 && !huffmanTables.get(AC_CLASS | (tables & 15));
      finishedCoefficients += (bits & 15) == 0 ? last - first + 1 : 0;
    }
  }

  /**
   * Skips coded data, with its stuffed zeros and restart markers, and padding; at most to the end.
   */
  private int nextMarker(int from) {
    for (int at = fullBytes.nextSetBit(from);
        at >= 0 && at < file.length - 1;
        at = fullBytes.nextSetBit(at + 1)) {
      int code = file[at + 1] & 255;
      if (code >= BASELINE && code != 0xff && (code < FIRST_RESTART || code > START_OF_IMAGE)) {
        return at;
      }
    }
    return file.length;
  }

  /** One pass without a branch on the data, which a search for each of them would mispredict. */
  private static BitSet findFullBytes(byte[] file) {
    long[] bits = new long[file.length / Long.SIZE];
    for (int index = 0; index < bits.length; index++) {
      long found = 0;
      for (int first = 0; first < Long.SIZE; first += Long.BYTES) {
        long word = (long) WORDS.get(file, index * Long.SIZE + first);
        // Adding 1 to a byte's low seven bits reaches its high bit only if all are set.
        long full =
            ((word & 0x7f7f7f7f7f7f7f7fL) + 0x0101010101010101L) & word & 0x8080808080808080L;
        // The product gathers the eight high bits in its top byte.
        found |= ((full * 0x0002040810204081L) >>> 56) << first;
      }
      bits[index] = found;
    }
    BitSet all = BitSet.valueOf(bits);
    for (int at = bits.length * Long.SIZE; at < file.length; at++) {
      all.set(at, file[at] == (byte) 0xff);
    }
    return all;
  }

  private void readMetadata(int start, int length) {
    if (Bytes.holds(file, start, "JFIF\0")) {
      jfif = true;
    } else if (Bytes.holds(file, start, "Adobe") && length >= 12) {
      adobeTransform = unsigned(start + 11);
    } else if (Bytes.holds(file, start, "Exif\0\0") && exifOrientation == Orientation.UNSTATED) {
      exifOrientation = Orientation.inExif(file, start, length);
    } else if (Bytes.holds(file, start, "http://ns.adobe.com/xap/1.0/\0")) {
      xmpOrientation = Orientation.inXmp(file, start, length);
    }
  }

  /** Returns the file without its metadata, and with an end marker. */
  byte[] essentials() {
    ByteBuffer kept = ByteBuffer.allocate(essentialBytes).put(file, 0, 2);
    segments.forEach(
        segment -> kept.put(file, segment.start(), segment.dataEnd() - segment.start()));
    return kept.put((byte) 0xff).put((byte) END_OF_IMAGE).array();
  }

  /** Returns the type of the samples as they are stored, or refuses the file. */
  TensorType checkedType(ImageLimits limits) {
    if (frame < 0 || scans == 0) {
      throw lacksEnd ? JPEG.cutShort() : JPEG.damaged("it holds no pixels");
    }
    long height = height();
    long width = width();
    int bands = bands();
    if (lacksEnd && !hasAllScans()) {
      throw JPEG.cutShort();
    }
    boolean knownBands = bands >= 1 && bands <= 4 && (bands != 2 || container != Container.NONE);
    if (unsigned(frame) != Byte.SIZE || !knownBands) {
      throw JPEG.unsupported(bands + " bands of " + unsigned(frame) + " bits");
    }
    limits.check(width, height, bands);
    if (width * height > MAX_PIXELS_PER_BYTE * essentialBytes) {
      throw JPEG.tooFewBytes(width, height, essentialBytes);
    }
    return new TensorType(DType.UINT8, Shape.ofLongs(height, width, bands));
  }

  int height() {
    return twoBytes(frame + 1);
  }

  int width() {
    return twoBytes(frame + 3);
  }

  int bands() {
    return unsigned(frame + 5);
  }

  int orientation() {
    return Orientation.of(exifOrientation, xmpOrientation);
  }

  /**
   * Returns how many blocks of luma a coding unit has: across in the high four bits, and down in
   * the low.
   */
  int lumaSampling() {
    return bands() == 1 ? FULL_SAMPLING : unsigned(frame + 7);
  }

  /** Returns the number of coding units. */
  int units() {
    return ((height() - 1) / ((lumaSampling() & 15) * BLOCK_SIDE) + 1)
        * ((width() - 1) / ((lumaSampling() >> 4) * BLOCK_SIDE) + 1);
  }

  /**
   * Tells whether every libjpeg gives the same pixels. They differ on rare samplings, on missing
   * tables, and in how they smooth an image whose last scans are missing.
   */
  boolean isOrdinary() {
    boolean usualColors =
        bands() == 1
            || (isPlainYcc()
                && USUAL_SAMPLINGS.contains(lumaSampling())
                && unsigned(frame + 10) == FULL_SAMPLING
                && unsigned(frame + 13) == FULL_SAMPLING);
    return usualColors && !lacksEnd && !lacksHuffmanTable && hasAllScans();
  }

  private boolean hasAllScans() {
    return finishedCoefficients == bands() * BLOCK_SIDE * BLOCK_SIDE;
  }

  /** Tells whether libjpeg knows the bands for YCbCr by their names alone, and so converts them. */
  boolean isPlainYcc() {
    return bands() == 3
        && !isStoredAsRgb()
        && unsigned(frame + 6) == 1
        && unsigned(frame + 9) == 2
        && unsigned(frame + 12) == 3;
  }

  boolean isStoredAsRgb() {
    if (container != Container.NONE) {
      // Some TIFFs say RGB of tiles that are plainly YCbCr.
      return container == Container.AS_STORED && !jfif && unsigned(frame + 7) == FULL_SAMPLING;
    }
    boolean namedRgb =
        unsigned(frame + 6) == 'R' && unsigned(frame + 9) == 'G' && unsigned(frame + 12) == 'B';
    return !jfif && (adobeTransform < 0 ? namedRgb : adobeTransform == 0);
  }

  int unsigned(int at) {
    if (at >= file.length) {
      throw JPEG.cutShort();
    }
    return file[at] & 255;
  }

  int twoBytes(int at) {
    return unsigned(at) << 8 | unsigned(at + 1);
  }
}
