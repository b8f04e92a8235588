package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.ImageFormat.JPEG;

import io.sparktensor.gpu.image.DecodedImage.Colors;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.awt.color.ColorSpace;
import java.awt.image.DataBuffer;
import java.awt.image.Raster;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.BitSet;
import java.util.Set;
import java.util.stream.IntStream;
import javax.imageio.ImageReadParam;
import javax.imageio.ImageReader;
import javax.imageio.ImageTypeSpecifier;
import javax.imageio.spi.ImageReaderSpi;
import org.jspecify.annotations.Nullable;

/**
 * Reads a JPEG's samples with the JDK's libjpeg, and converts them as libjpeg would. The reader is
 * shown no metadata, since it applies colour profiles and fails on odd ones. Ordinary files are
 * first offered to a faster decoder.
 */
final class Jpeg {
  /** A faster libjpeg, for grey and YCbCr files. */
  interface Shortcut {
    Shortcut NONE = (file, type) -> null;

    /**
     * Gives grey or RGB pixels, or null after so much as a warning: the JDK's reader then judges
     * the file, so that the same ones are refused everywhere.
     */
    @Nullable HeapTensor decode(byte[] file, TensorType type);
  }

  /** What a TIFF says of the bands of the JPEG that is one of its tiles. */
  private enum Container {
    NONE,
    YCBCR,
    AS_STORED
  }

  private static final ImageReaderSpi PLUGIN = Plugins.ofJdk(ImageReaderSpi.class, "jpeg");
  private static final ImageTypeSpecifier RGB =
      ImageTypeSpecifier.createInterleaved(
          ColorSpace.getInstance(ColorSpace.CS_sRGB),
          new int[] {0, 1, 2},
          DataBuffer.TYPE_BYTE,
          /* hasAlpha= */ false,
          /* isAlphaPremultiplied= */ false);

  private static final int BASELINE = 0xc0;
  private static final int PROGRESSIVE = 0xc2;
  private static final int HUFFMAN_TABLE = 0xc4;
  private static final int LAST_FRAME_KIND = 0xcf;
  private static final int FIRST_RESTART = 0xd0;
  private static final int START_OF_IMAGE = 0xd8;
  private static final int END_OF_IMAGE = 0xd9;
  private static final int SCAN = 0xda;
  private static final int RESTART_INTERVAL = 0xdd;
  private static final int FIRST_METADATA = 0xe0;

  private static final int BLOCK_SIDE = 8;
  private static final int CODE_LENGTHS = 16;
  private static final int AC_CLASS = 0x10;
  private static final int FULL_SAMPLING = 0x11;

  /** Luma's in 4:4:4, 4:2:2 and 4:2:0, whose chroma every libjpeg enlarges alike. */
  private static final Set<Integer> USUAL_SAMPLINGS = Set.of(FULL_SAMPLING, 0x21, 0x22);

  /** The longest restart interval, counted in coding units of 8 or 16 pixels a side. */
  private static final int MAX_UNITS = 0xffff;

  private static final byte[] LONGEST_INTERVAL = {-1, (byte) RESTART_INTERVAL, 0, 4, -1, -1};

  private static final String BYTES_LEFT_OVER = "extraneous bytes before marker 0xd9";

  /** Each scan costs a pass over the whole image. Encoders write about ten. */
  private static final int MAX_SCANS = 100;

  /** A block takes at least a bit, and covers at most 16 x 16 pixels in some component. */
  private static final long MAX_PIXELS_PER_BYTE = 8 * 16 * 16;

  private final byte[] file;
  private final ByteBuffer words;
  private final ByteArrayOutputStream essentials;

  /** The Huffman tables so far, by their first byte: a class and a number. */
  private final BitSet huffmanTables = new BitSet();

  private int frame = -1;
  private int scans;
  private int firstScan;
  private int finishedCoefficients;
  private boolean progressive;
  private boolean lacksHuffmanTable;
  private boolean hasRestarts;
  private boolean jfif;
  private int adobeTransform = -1;
  private boolean lacksEnd;
  private Container container = Container.NONE;
  private int exifOrientation;
  private int xmpOrientation;

  private Jpeg(byte[] file) {
    this.file = file;
    this.words = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN);
    this.essentials = new ByteArrayOutputStream(file.length);
  }

  static DecodedImage read(byte[] file, ImageLimits limits) throws IOException {
    return read(file, limits, TurboJpeg.INSTALLED);
  }

  static DecodedImage read(byte[] file, ImageLimits limits, Shortcut shortcut) throws IOException {
    Jpeg jpeg = new Jpeg(file);
    jpeg.readSegments();
    return jpeg.decode(limits, shortcut);
  }

  /** Reads a tile of a TIFF. Its inks are not inverted, and its bands need not be colours. */
  static HeapTensor readTile(byte[] tile, ImageLimits limits, boolean isYcc) throws IOException {
    Jpeg jpeg = new Jpeg(tile);
    jpeg.container = isYcc ? Container.YCBCR : Container.AS_STORED;
    jpeg.readSegments();
    return jpeg.decode(limits, TurboJpeg.INSTALLED).samples();
  }

  private void readSegments() {
    essentials.write(file, 0, 2);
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
        essentials.write(file, at, (marker == SCAN ? next : end) - at);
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
    essentials.write(0xff);
    essentials.write(END_OF_IMAGE);
  }

  private void readCoding(int marker, int at, int end) {
    progressive |= marker == PROGRESSIVE;
    if (marker == HUFFMAN_TABLE) {
      readHuffmanTables(at + 4, end);
    }
    if (marker == RESTART_INTERVAL) {
      hasRestarts = twoBytes(end - 2) > 0;
    }
    if (marker == SCAN) {
      firstScan = scans == 0 ? essentials.size() : firstScan;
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
    for (int at = nearNextFullByte(from); at < file.length - 1; at = nearNextFullByte(at + 1)) {
      if (file[at] == (byte) 0xff) {
        int code = file[at + 1] & 255;
        if (code >= BASELINE && code != 0xff && (code < FIRST_RESTART || code > START_OF_IMAGE)) {
          return at;
        }
      }
    }
    return file.length;
  }

  /** Gives the first 0xff from here on, or an earlier place among the file's last eight bytes. */
  private int nearNextFullByte(int from) {
    int at = from;
    for (; at <= file.length - Long.BYTES; at += Long.BYTES) {
      long word = words.getLong(at);
      // Adding 1 to a byte's low seven bits reaches its high bit only if all are set.
      long full = ((word & 0x7f7f7f7f7f7f7f7fL) + 0x0101010101010101L) & word & 0x8080808080808080L;
      if (full != 0) {
        return at + Long.numberOfTrailingZeros(full) / Byte.SIZE;
      }
    }
    return at;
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

  private DecodedImage decode(ImageLimits limits, Shortcut shortcut) throws IOException {
    if (frame < 0 || scans == 0) {
      throw lacksEnd ? JPEG.cutShort() : JPEG.damaged("it holds no pixels");
    }
    long height = twoBytes(frame + 1);
    long width = twoBytes(frame + 3);
    int bands = unsigned(frame + 5);
    if (lacksEnd && !hasAllScans(bands)) {
      throw JPEG.cutShort();
    }
    boolean knownBands = bands >= 1 && bands <= 4 && (bands != 2 || container != Container.NONE);
    if (unsigned(frame) != Byte.SIZE || !knownBands) {
      throw JPEG.unsupported(bands + " bands of " + unsigned(frame) + " bits");
    }
    limits.check(width, height, bands);
    if (width * height > MAX_PIXELS_PER_BYTE * essentials.size()) {
      throw JPEG.tooFewBytes(width, height, essentials.size());
    }
    TensorType type = new TensorType(DType.UINT8, Shape.ofLongs(height, width, bands));
    HeapTensor samples = isOrdinary(type) ? shortcut.decode(checkedStrictly(), type) : null;
    Colors colors = bands == 1 ? Colors.GREY : bands == 3 ? Colors.RGB : Colors.CMYK;
    return new DecodedImage(
        samples != null ? samples : readWithJdk(type.shape(), colors),
        colors,
        Orientation.of(exifOrientation, xmpOrientation));
  }

  /**
   * Tells whether every libjpeg gives the same pixels. They differ on rare samplings, on missing
   * tables, and in how they smooth an image whose last scans are missing.
   */
  private boolean isOrdinary(TensorType type) {
    Shape shape = type.shape();
    int bands = shape.length(2);
    int luma = bands == 1 ? FULL_SAMPLING : unsigned(frame + 7);
    boolean usualColors =
        bands == 1
            || (isPlainYcc()
                && USUAL_SAMPLINGS.contains(luma)
                && unsigned(frame + 10) == FULL_SAMPLING
                && unsigned(frame + 13) == FULL_SAMPLING);
    return usualColors
        && !lacksEnd
        && !lacksHuffmanTable
        && hasAllScans(bands)
        && units(shape.length(0), luma & 15) * units(shape.length(1), luma >> 4) <= MAX_UNITS;
  }

  private boolean hasAllScans(int bands) {
    return finishedCoefficients == bands * BLOCK_SIDE * BLOCK_SIDE;
  }

  private static int units(int pixels, int blocksInUnit) {
    return (pixels - 1) / (blocksInUnit * BLOCK_SIDE) + 1;
  }

  /**
   * libjpeg-turbo passes over a bad Huffman code in silence unless a sequential file has restarts.
   * So it is given an interval that the image is too small to reach.
   */
  private byte[] checkedStrictly() {
    byte[] plain = essentials.toByteArray();
    if (progressive || hasRestarts) {
      return plain;
    }
    return ByteBuffer.allocate(plain.length + LONGEST_INTERVAL.length)
        .put(plain, 0, firstScan)
        .put(LONGEST_INTERVAL)
        .put(plain, firstScan, plain.length - firstScan)
        .array();
  }

  private HeapTensor readWithJdk(Shape shape, Colors colors) throws IOException {
    byte[] coded = essentials.toByteArray();
    HeapTensor samples = lacksEnd ? readWithoutEnd(coded, shape) : readWhole(coded, shape);
    if (colors == Colors.RGB && !isPlainYcc() && !isStoredAsRgb()) {
      yccToRgb(samples.data(), 3);
    } else if (colors == Colors.CMYK && container == Container.NONE) {
      toInks(samples);
    }
    return samples;
  }

  private HeapTensor readWhole(byte[] coded, Shape shape) throws IOException {
    try (Plugins.Reading reading = Plugins.open(PLUGIN, coded)) {
      HeapTensor samples = samples(reading.reader(), shape);
      reading.requireWholeJpeg(JPEG);
      return samples;
    }
  }

  /**
   * Only a flawless last scan shows that nothing but the end marker is missing. Zeros at its end
   * decode as well as any bytes, and may stand for what was cut off. So the scan must be whole
   * without them, or need them all.
   */
  private HeapTensor readWithoutEnd(byte[] coded, Shape shape) throws IOException {
    try (Plugins.Reading reading = Plugins.open(PLUGIN, withoutPadding(coded))) {
      HeapTensor samples = samples(reading.reader(), shape);
      if (reading.warnings().stream().allMatch(warning -> warning.endsWith(BYTES_LEFT_OVER))) {
        return samples;
      }
    }
    try (Plugins.Reading reading = Plugins.open(PLUGIN, coded)) {
      HeapTensor samples = samples(reading.reader(), shape);
      if (reading.warnings().isEmpty()) {
        return samples;
      }
    }
    throw JPEG.cutShort();
  }

  /** Of the zeros before the end marker one stays, which may be stuffed after 0xff. */
  private static byte[] withoutPadding(byte[] coded) {
    int end = coded.length - 2;
    while (coded[end - 1] == 0 && coded[end - 2] == 0) {
      end--;
    }
    return ByteBuffer.allocate(end + 2).put(coded, 0, end).put(coded, coded.length - 2, 2).array();
  }

  private HeapTensor samples(ImageReader reader, Shape shape) throws IOException {
    Raster raster = isPlainYcc() ? readRgb(reader, shape) : reader.readRaster(0, null);
    return Rasters.samples(raster, DType.UINT8);
  }

  private static Raster readRgb(ImageReader reader, Shape shape) throws IOException {
    ImageReadParam into = reader.getDefaultReadParam();
    into.setDestination(RGB.createBufferedImage(shape.length(1), shape.length(0)));
    return reader.read(0, into).getRaster();
  }

  /** Tells whether libjpeg knows the bands for YCbCr by their names alone, and so converts them. */
  private boolean isPlainYcc() {
    return unsigned(frame + 5) == 3
        && !isStoredAsRgb()
        && unsigned(frame + 6) == 1
        && unsigned(frame + 9) == 2
        && unsigned(frame + 12) == 3;
  }

  private boolean isStoredAsRgb() {
    if (container != Container.NONE) {
      // Some TIFFs say RGB of tiles that are plainly YCbCr.
      return container == Container.AS_STORED && !jfif && unsigned(frame + 7) == FULL_SAMPLING;
    }
    boolean namedRgb =
        unsigned(frame + 6) == 'R' && unsigned(frame + 9) == 'G' && unsigned(frame + 12) == 'B';
    return !jfif && (adobeTransform < 0 ? namedRgb : adobeTransform == 0);
  }

  /** Adobe stores inks inverted, and YCCK inverts the first three once more. */
  private void toInks(HeapTensor samples) {
    if (adobeTransform <= 0) {
      Rasters.invert(samples);
      return;
    }
    byte[] data = samples.data();
    yccToRgb(data, 4);
    for (int black = 3; black < data.length; black += 4) {
      data[black] = (byte) ~data[black];
    }
  }

  /** JFIF's conversion, in libjpeg's 16 bits of fixed point. */
  private static void yccToRgb(byte[] data, int bands) {
    for (int at = 0; at < data.length; at += bands) {
      int luma = data[at] & 255;
      int blue = (data[at + 1] & 255) - 128;
      int red = (data[at + 2] & 255) - 128;
      data[at] = clip(luma + ((91881 * red + 0x8000) >> 16));
      data[at + 1] = clip(luma + ((-22554 * blue - 46802 * red + 0x8000) >> 16));
      data[at + 2] = clip(luma + ((116130 * blue + 0x8000) >> 16));
    }
  }

  private static byte clip(int value) {
    return (byte) Math.max(0, Math.min(255, value));
  }

  private int unsigned(int at) {
    if (at >= file.length) {
      throw JPEG.cutShort();
    }
    return file[at] & 255;
  }

  private int twoBytes(int at) {
    return unsigned(at) << 8 | unsigned(at + 1);
  }
}
