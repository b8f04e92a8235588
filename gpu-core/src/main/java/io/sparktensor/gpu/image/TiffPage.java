package io.sparktensor.gpu.image;

import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_BITS_PER_SAMPLE;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_COMPRESSION;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_FILL_ORDER;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_IMAGE_HEIGHT;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_IMAGE_WIDTH;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_PHOTOMETRIC_INTERPRETATION;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_PLANAR_CONFIGURATION;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_ROWS_PER_STRIP;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_SAMPLES_PER_PIXEL;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_SAMPLE_FORMAT;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_STRIP_BYTE_COUNTS;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_STRIP_OFFSETS;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_BYTE_COUNTS;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_HEIGTH;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_OFFSETS;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_WIDTH;
import static io.sparktensor.gpu.image.ImageFormat.TIFF;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elements;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.OptionalLong;

/**
 * What a page's tags say of its samples, with the defaults of those left out. A strip counts as a
 * tile as wide as the image. In a planar file each band has tiles of its own.
 */
public final class TiffPage {
  private static final int PLANAR = 2;
  private static final int LOWEST_BIT_FIRST = 2;
  private static final int COMPLEX_INTEGER = 5;
  private static final int COMPLEX_FLOAT = 6;
  private static final int TAG_GDAL_NODATA = 42113;
  private static final int MAX_NODATA_CHARACTERS = 100;

  /** Uncompressed tiles are read in blocks of no more samples than this, or of one row. */
  private static final int MAX_BLOCK_SAMPLES = 1 << 20;

  final TiffTags tags;
  final long width;
  final long height;
  final int bands;

  /** Those of the first band. */
  final int bits;

  final int photometric;
  final int planes;
  final long tileWidth;
  final long tileHeight;
  final boolean lowestBitFirst;

  private final long compression;
  private final long format;
  private final boolean mixesFormats;
  private final boolean mixesDepths;

  /** Refuses only sizes that make no sense, so that any other page can be described. */
  public TiffPage(TiffTags tags) throws IOException {
    this.tags = tags;
    long samples = tags.number(TAG_SAMPLES_PER_PIXEL, 1);
    bits = (int) tags.number(TAG_BITS_PER_SAMPLE, 1);
    if (samples < 1 || samples > 0xffff || bits < 1) {
      throw TIFF.damaged("it declares " + samples + " bands of " + bits + " bits");
    }
    bands = (int) samples;
    width = tags.number(TAG_IMAGE_WIDTH, 0);
    height = tags.number(TAG_IMAGE_HEIGHT, 0);
    requireSize(width, height);
    tileWidth = tags.number(TAG_TILE_WIDTH, width);
    requireSize(tileWidth, tags.number(TAG_TILE_HEIGTH, 1));
    long down = tags.number(TAG_TILE_HEIGTH, tags.number(TAG_ROWS_PER_STRIP, height));
    tileHeight = down < 1 || down > height ? height : down;
    photometric = (int) tags.number(TAG_PHOTOMETRIC_INTERPRETATION, Tiff.WHITE_IS_ZERO);
    planes = tags.number(TAG_PLANAR_CONFIGURATION, 1) == PLANAR ? bands : 1;
    lowestBitFirst = tags.number(TAG_FILL_ORDER, 1) == LOWEST_BIT_FIRST;
    compression = tags.number(TAG_COMPRESSION, Tiff.UNCOMPRESSED);
    format = tags.number(TAG_SAMPLE_FORMAT, Tiff.UNSIGNED);
    mixesFormats = differ(tags.numbers(TAG_SAMPLE_FORMAT, bands));
    mixesDepths = differ(tags.numbers(TAG_BITS_PER_SAMPLE, bands));
  }

  private static void requireSize(long width, long height) {
    if (Math.min(width, height) < 1 || Math.max(width, height) > Integer.MAX_VALUE) {
      throw new TensorException("the header declares %s x %s pixels".formatted(width, height));
    }
  }

  private static boolean differ(long[] values) {
    return Arrays.stream(values).distinct().count() > 1;
  }

  /** Returns the height, the width and the bands. */
  public List<Long> shape() {
    return List.of(height, width, (long) bands);
  }

  /** Returns the shape that {@link TiffBlocks} reads at a time. */
  public List<Long> blockShape() {
    long rows = tileHeight;
    long tileBands = bands / planes;
    if (!isCompressed()) {
      rows = Math.max(1, Math.min(tileHeight, MAX_BLOCK_SAMPLES / (tileWidth * tileBands)));
      while (tileHeight < height && tileHeight % rows != 0) {
        rows--;
      }
    }
    return List.of(rows, tileWidth, tileBands);
  }

  /** Refuses samples that have none. */
  public DType dtype() {
    if (mixesFormats) {
      throw TIFF.unsupported("bands of different sample formats");
    }
    if (format == Tiff.UNSIGNED && bits == 1 && photometric != Tiff.PALETTE) {
      return DType.BOOL;
    }
    if (format == Tiff.UNSIGNED && bits <= 32) {
      return bits <= 8 ? DType.UINT8 : bits <= 16 ? DType.UINT16 : DType.UINT32;
    }
    boolean isWord = bits == 16 || bits == 32 || bits == 64;
    if (format == Tiff.FLOAT && isWord) {
      return DType.of("float" + bits);
    }
    if ((format == Tiff.SIGNED || format == Tiff.UNSIGNED) && (isWord || bits == 8)) {
      return DType.of((format == Tiff.SIGNED ? "int" : "uint") + bits);
    }
    throw TIFF.unsupported(
        isComplex() ? "complex numbers" : bits + " bits of sample format " + format);
  }

  public boolean isComplex() {
    return format == COMPLEX_INTEGER || format == COMPLEX_FLOAT;
  }

  public boolean isCompressed() {
    return compression != Tiff.UNCOMPRESSED;
  }

  /** Refuses one that cannot be read. */
  TiffCompression compression() {
    return TiffCompression.of(compression);
  }

  /**
   * Tells whether the page can only be read whole, by {@link TiffImageIo#readWhole}: its tiles are
   * neither plain rows of samples nor images.
   */
  public boolean needsImageIo() {
    TiffCompression kind = compression();
    return kind == TiffCompression.CCITT
        || kind == TiffCompression.OLD_JPEG
        || (photometric == Tiff.YCBCR && bands > 1 && (!kind.holdsImages() || planes > 1))
        || mixesDepths;
  }

  /** Returns where each tile starts. */
  long[] starts() throws IOException {
    return tags.numbers(
        tags.has(TAG_TILE_OFFSETS) ? TAG_TILE_OFFSETS : TAG_STRIP_OFFSETS, Long.MAX_VALUE);
  }

  long[] lengths() throws IOException {
    return tags.numbers(
        tags.has(TAG_TILE_OFFSETS) ? TAG_TILE_BYTE_COUNTS : TAG_STRIP_BYTE_COUNTS, Long.MAX_VALUE);
  }

  /** Returns the bits of the sample that GDAL's tag says stands for no data, if one can be it. */
  public OptionalLong noData() throws IOException {
    String text = new String(tags.bytes(TAG_GDAL_NODATA), StandardCharsets.ISO_8859_1).trim();
    if (text.isEmpty() || text.length() > MAX_NODATA_CHARACTERS) {
      return OptionalLong.empty();
    }
    try {
      return bitsOf(text, dtype());
    } catch (NumberFormatException | ArithmeticException notOfThisType) {
      return OptionalLong.empty();
    }
  }

  private OptionalLong bitsOf(String text, DType dtype) {
    if (dtype.isFloat()) {
      double value =
          switch (text.toLowerCase(Locale.ROOT)) {
            case "nan", "-nan" -> Double.NaN;
            case "inf" -> Double.POSITIVE_INFINITY;
            case "-inf" -> Double.NEGATIVE_INFINITY;
            default -> Double.parseDouble(text.replace(',', '.'));
          };
      return OptionalLong.of(Elements.floatBits(dtype, value));
    }
    if (dtype == DType.UINT64) {
      return OptionalLong.of(Long.parseUnsignedLong(text));
    }
    long value = new BigDecimal(text).longValueExact();
    long above =
        dtype.isSignedInteger() ? (value < 0 ? ~value : value) >> (bits - 1) : value >> bits;
    return above == 0 ? OptionalLong.of(value) : OptionalLong.empty();
  }
}
