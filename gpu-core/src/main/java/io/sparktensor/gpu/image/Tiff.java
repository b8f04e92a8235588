package io.sparktensor.gpu.image;

import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_BITS_PER_SAMPLE;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_COLOR_MAP;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_EXTRA_SAMPLES;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_SAMPLE_FORMAT;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_HEIGTH;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_WIDTH;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_XMP;
import static io.sparktensor.gpu.image.ImageFormat.TIFF;

import com.twelvemonkeys.imageio.plugins.tiff.TIFFImageReaderSpi;
import io.sparktensor.gpu.image.DecodedImage.Colors;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.awt.image.Raster;
import java.io.IOException;
import java.math.BigDecimal;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Locale;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import javax.imageio.ImageReadParam;
import javax.imageio.ImageReader;
import javax.imageio.spi.ImageReaderSpi;

/** Reads the first page of a TIFF, and says what its samples mean. */
final class Tiff {
  static final int WHITE_IS_ZERO = 0;
  static final int BLACK_IS_ZERO = 1;
  static final int RGB = 2;
  static final int YCBCR = 6;
  static final int UNSIGNED = 1;
  static final int SIGNED = 2;
  static final int FLOAT = 3;
  static final int UNCOMPRESSED = 1;
  static final int STRAIGHT_ALPHA = 2;

  private static final int PALETTE = 3;
  private static final int INKS = 5;
  private static final int PREMULTIPLIED_ALPHA = 1;
  private static final int TAG_GDAL_NODATA = 42113;
  private static final int MAX_NODATA_CHARACTERS = 100;
  private static final ImageReaderSpi PLUGIN = new TIFFImageReaderSpi();

  private final byte[] file;
  private final TiffTags tags;
  private final long bands;
  private final int bits;
  private final int photometric;

  private Tiff(byte[] file, TiffTags tags) {
    this.file = file;
    this.tags = tags;
    this.bands = tags.bands();
    this.bits = tags.bits();
    this.photometric = tags.photometric();
  }

  static DecodedImage read(byte[] file, ImageLimits limits) throws IOException {
    return new Tiff(file, TiffTags.read(file)).decode(limits);
  }

  private DecodedImage decode(ImageLimits limits) throws IOException {
    if (bands < 1 || bands > 0xffff || bits < 1) {
      throw TIFF.damaged("it declares " + bands + " bands of " + bits + " bits");
    }
    DType dtype = dtype();
    long pixelBytes = bands * (dtype == DType.FLOAT16 ? Float.BYTES : dtype.bytes());
    limits.check(tags.width(), tags.height(), pixelBytes);
    limits.check(tags.number(TAG_TILE_WIDTH, 1), tags.number(TAG_TILE_HEIGTH, 1), pixelBytes);
    TensorType type = new TensorType(dtype, Shape.ofLongs(tags.height(), tags.width(), bands));
    if (needsImageIo()) {
      return picture(readWithImageIo(type), /* isStretched= */ true);
    }
    HeapTensor samples = new TiffTiles(file, tags, type, limits).read(noData(dtype));
    return picture(dtype == DType.FLOAT16 ? toFloat32(samples) : samples, /* isStretched= */ false);
  }

  private DType dtype() {
    long format = tags.number(TAG_SAMPLE_FORMAT, UNSIGNED);
    if (tags.differsByBand(TAG_SAMPLE_FORMAT)) {
      throw TIFF.unsupported("bands of different sample formats");
    }
    if (format == UNSIGNED && bits == 1 && photometric != PALETTE) {
      return DType.BOOL;
    }
    if (format == UNSIGNED && bits <= 32) {
      return bits <= 8 ? DType.UINT8 : bits <= 16 ? DType.UINT16 : DType.UINT32;
    }
    boolean isWord = bits == 16 || bits == 32 || bits == 64;
    if (format == FLOAT && isWord) {
      return DType.of("float" + bits);
    }
    if ((format == SIGNED || format == UNSIGNED) && (isWord || bits == 8)) {
      return DType.of((format == SIGNED ? "int" : "uint") + bits);
    }
    throw TIFF.unsupported(
        format == 5 || format == 6 ? "complex numbers" : bits + " bits of sample format " + format);
  }

  /** Tells whether the file is of a kind whose tiles are not plain rows of samples, or images. */
  private boolean needsImageIo() {
    TiffCompression compression = tags.compression();
    return compression == TiffCompression.CCITT
        || compression == TiffCompression.OLD_JPEG
        || (photometric == YCBCR && bands > 1 && (!compression.holdsImages() || tags.isPlanar()))
        || tags.differsByBand(TAG_BITS_PER_SAMPLE);
  }

  private HeapTensor readWithImageIo(TensorType type) throws IOException {
    TiffCompression compression = tags.compression();
    if (compression == TiffCompression.ZSTD || compression == TiffCompression.LZMA) {
      throw TIFF.unsupported("YCbCr colours or bands of different depths under " + compression);
    }
    // Chroma may be subsampled, so only the first band is certain to be there.
    if (compression == TiffCompression.NONE
        && tags.width() * tags.height() * bits / Byte.SIZE > file.length) {
      throw TIFF.tooFewBytes(tags.width(), tags.height(), file.length);
    }
    long[] starts = tags.starts();
    long[] lengths = tags.lengths();
    for (int part = 0; part < starts.length; part++) {
      if (starts[part] == 0) {
        throw TIFF.unsupported("CCITT or YCbCr strips or tiles left out");
      }
      if (starts[part] + (part < lengths.length ? lengths[part] : 0) > file.length) {
        throw TIFF.cutShort();
      }
    }
    Raster raster;
    try (Plugins.Reading reading = Plugins.open(PLUGIN, file)) {
      ImageReader reader = reading.reader();
      ImageReadParam inFileOrder = reader.getDefaultReadParam();
      Shape shape = type.shape();
      inFileOrder.setDestination(
          reader.getRawImageType(0).createBufferedImage(shape.length(1), shape.length(0)));
      // read() changes samples, so it serves only where colours must be converted.
      raster =
          photometric == YCBCR
              ? reader.read(0, inFileOrder).getRaster()
              : reader.readRaster(0, inFileOrder);
      reading.requireWholeJpeg(TIFF);
    }
    if (raster.getNumBands() != bands) {
      throw TIFF.unsupported(bands + " bands in colour space " + photometric);
    }
    return photometric == PALETTE
        ? Rasters.samples(raster, type.dtype())
        : Rasters.intensities(raster, type.dtype());
  }

  /** Returns the sample that GDAL's tag says stands for no data, or else zero. */
  private byte[] noData(DType dtype) {
    String text = new String(tags.bytes(TAG_GDAL_NODATA), StandardCharsets.ISO_8859_1).trim();
    byte[] sample = new byte[dtype.bytes()];
    try {
      Bytes.putLittleEndian(sample, 0, sample.length, bitsOf(text, dtype));
    } catch (NumberFormatException | ArithmeticException notOfThisType) {
      // Zero stays, as in tifffile.
    }
    return sample;
  }

  private long bitsOf(String text, DType dtype) {
    if (text.isEmpty() || text.length() > MAX_NODATA_CHARACTERS) {
      return 0;
    }
    if (dtype.isFloat()) {
      double value =
          switch (text.toLowerCase(Locale.ROOT)) {
            case "nan", "-nan" -> Double.NaN;
            case "inf" -> Double.POSITIVE_INFINITY;
            case "-inf" -> Double.NEGATIVE_INFINITY;
            default -> Double.parseDouble(text.replace(',', '.'));
          };
      return switch (dtype) {
        case FLOAT16 -> Elements.floatToHalf((float) value);
        case FLOAT32 -> Float.floatToIntBits((float) value);
        default -> Double.doubleToLongBits(value);
      };
    }
    if (dtype == DType.UINT64) {
      return Long.parseUnsignedLong(text);
    }
    long value = new BigDecimal(text).longValueExact();
    long above =
        dtype.isSignedInteger() ? (value < 0 ? ~value : value) >> (bits - 1) : value >> bits;
    return above == 0 ? value : 0;
  }

  private static HeapTensor toFloat32(HeapTensor halves) {
    TensorType type = new TensorType(DType.FLOAT32, halves.type().shape());
    ByteBuffer narrow = ByteBuffer.wrap(halves.data()).order(ByteOrder.LITTLE_ENDIAN);
    ByteBuffer wide = ByteBuffer.allocate(type.bytes()).order(ByteOrder.LITTLE_ENDIAN);
    while (narrow.hasRemaining()) {
      wide.putFloat(Elements.halfToFloat(narrow.getChar()));
    }
    return new HeapTensor(type, wide.array());
  }

  /** {@code isStretched} tells whether samples of fewer than 8 bits already reach 255. */
  private DecodedImage picture(HeapTensor stored, boolean isStretched) {
    byte[] xmp = tags.bytes(TAG_XMP);
    int orientation =
        Orientation.of(
            (int) tags.number(Orientation.TAG, Orientation.UNSTATED),
            Orientation.inXmp(xmp, 0, xmp.length));
    if (photometric == PALETTE) {
      Colors colors = hasAlphaAfter(1) ? Colors.PALETTE_ALPHA : Colors.PALETTE;
      return new DecodedImage(stored, colors, orientation).withPalette(colorTable());
    }
    DType dtype = stored.type().dtype();
    Colors colors = colors();
    if (!dtype.isUnsignedInteger() && dtype != DType.BOOL) {
      return new DecodedImage(stored, colors, orientation);
    }
    int white = bits > Short.SIZE || (isStretched && dtype == DType.UINT8) ? 255 : (1 << bits) - 1;
    HeapTensor samples = stored;
    // Pillow stretches these two depths. It reads no others, which so keep their values.
    if (bits == 2 || bits == 4) {
      samples = Modes.stretched(stored, white);
      white = 255;
    }
    // Nor does Pillow invert deeper samples.
    if (photometric == WHITE_IS_ZERO && bits <= Byte.SIZE && colors != Colors.OTHER) {
      byte[] data = samples.data();
      for (int at = 0; at < data.length; at += (int) bands) {
        data[at] = (byte) (data[at] ^ white);
      }
    }
    return new DecodedImage(samples, colors, orientation).withWhite(white);
  }

  private Colors colors() {
    if (photometric == WHITE_IS_ZERO || photometric == BLACK_IS_ZERO) {
      return bands == 1
          ? Colors.GREY
          : bands == 2 && hasAlphaAfter(1) ? Colors.GREY_ALPHA : Colors.OTHER;
    }
    if ((photometric == RGB || photometric == YCBCR) && bands >= 3) {
      if (bands > 3 && tags.number(TAG_EXTRA_SAMPLES, STRAIGHT_ALPHA) == PREMULTIPLIED_ALPHA) {
        return Colors.PREMULTIPLIED;
      }
      return hasAlphaAfter(3) ? Colors.RGBA : Colors.RGB;
    }
    if (photometric == YCBCR && bands == 1) {
      return Colors.GREY;
    }
    return photometric == INKS && bands >= 4 ? Colors.CMYK : Colors.OTHER;
  }

  private boolean hasAlphaAfter(int colorBands) {
    return bands > colorBands && tags.number(TAG_EXTRA_SAMPLES, STRAIGHT_ALPHA) == STRAIGHT_ALPHA;
  }

  /** The map holds all reds, then all greens, then all blues, in 16 bits. */
  private int[] colorTable() {
    int[] map =
        LongStream.of(tags.numbers(TAG_COLOR_MAP)).mapToInt(c -> (int) (c >> 8) & 255).toArray();
    int size = map.length / 3;
    if (size == 0) {
      throw TIFF.damaged("its palette is missing");
    }
    return IntStream.range(0, size)
        .map(index -> DecodedImage.argb(255, map[index], map[size + index], map[2 * size + index]))
        .toArray();
  }
}
