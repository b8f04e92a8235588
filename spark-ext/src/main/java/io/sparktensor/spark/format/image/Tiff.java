package io.sparktensor.spark.format.image;

import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_BITS_PER_SAMPLE;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_COLOR_MAP;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_COMPRESSION;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_EXTRA_SAMPLES;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_IMAGE_HEIGHT;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_IMAGE_WIDTH;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_PHOTOMETRIC_INTERPRETATION;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_SAMPLES_PER_PIXEL;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_SAMPLE_FORMAT;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_STRIP_BYTE_COUNTS;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_STRIP_OFFSETS;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_BYTE_COUNTS;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_HEIGTH;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_OFFSETS;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_WIDTH;
import static io.sparktensor.spark.format.image.ImageFormat.TIFF;

import com.twelvemonkeys.imageio.metadata.CompoundDirectory;
import com.twelvemonkeys.imageio.metadata.Directory;
import com.twelvemonkeys.imageio.metadata.Entry;
import com.twelvemonkeys.imageio.metadata.tiff.TIFFReader;
import com.twelvemonkeys.imageio.plugins.tiff.TIFFImageReaderSpi;
import com.twelvemonkeys.imageio.stream.ByteArrayImageInputStream;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.format.HeapTensor;
import io.sparktensor.spark.format.image.Picture.Colors;
import java.awt.image.Raster;
import java.io.IOException;
import java.lang.reflect.Array;
import java.util.Arrays;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import javax.imageio.ImageReadParam;
import javax.imageio.ImageReader;
import javax.imageio.spi.ImageReaderSpi;

/** Reads the first page of a TIFF. */
final class Tiff {
  static final int BLACK_IS_ZERO = 1;
  static final int RGB = 2;
  static final int UNSIGNED = 1;
  static final int SIGNED = 2;
  static final int FLOAT = 3;
  static final int UNCOMPRESSED = 1;
  static final int STRAIGHT_ALPHA = 2;

  private static final int WHITE_IS_ZERO = 0;
  private static final int PALETTE = 3;
  private static final int INKS = 5;
  private static final int YCBCR = 6;
  private static final int PREMULTIPLIED_ALPHA = 1;
  private static final ImageReaderSpi PLUGIN = new TIFFImageReaderSpi();

  private final Directory tags;
  private final long width;
  private final long height;
  private final long bands;
  private final int bits;
  private final int photometric;

  private Tiff(Directory tags) {
    this.tags = tags;
    this.width = number(TAG_IMAGE_WIDTH, 0);
    this.height = number(TAG_IMAGE_HEIGHT, 0);
    this.bands = number(TAG_SAMPLES_PER_PIXEL, 1);
    this.bits = (int) number(TAG_BITS_PER_SAMPLE, 1);
    this.photometric = (int) number(TAG_PHOTOMETRIC_INTERPRETATION, WHITE_IS_ZERO);
  }

  static Picture read(byte[] file, Limits limits) throws IOException {
    CompoundDirectory pages =
        (CompoundDirectory) new TIFFReader().read(new ByteArrayImageInputStream(file));
    if (pages.directoryCount() == 0 || pages.getDirectory(0).size() == 0) {
      throw TIFF.cutShort();
    }
    Tiff tiff = new Tiff(pages.getDirectory(0));
    tiff.check(file.length, limits);
    try (Plugins.Reading reading = Plugins.open(PLUGIN, file)) {
      Raster raster = tiff.raster(reading.reader());
      reading.requireWholeJpeg(TIFF);
      return tiff.picture(raster);
    }
  }

  private void check(int fileBytes, Limits limits) {
    if (bands < 1 || bands > 0xffff || bits < 1) {
      throw TIFF.damaged("it declares " + bands + " bands of " + bits + " bits");
    }
    long pixelBytes = bands * dtype().bytes();
    limits.check(width, height, pixelBytes);
    limits.check(number(TAG_TILE_WIDTH, 1), number(TAG_TILE_HEIGTH, 1), pixelBytes);
    // Chroma may be subsampled, so only luma is certain to be there.
    double stored = (double) width * height * (photometric == YCBCR ? 1 : bands) * bits / Byte.SIZE;
    if (number(TAG_COMPRESSION, UNCOMPRESSED) == UNCOMPRESSED && stored > fileBytes) {
      throw TIFF.tooFewBytes(width, height, fileBytes);
    }
    boolean tiled = tags.getEntryById(TAG_TILE_OFFSETS) != null;
    long[] starts = numbers(tiled ? TAG_TILE_OFFSETS : TAG_STRIP_OFFSETS);
    long[] lengths = numbers(tiled ? TAG_TILE_BYTE_COUNTS : TAG_STRIP_BYTE_COUNTS);
    for (int part = 0; part < starts.length; part++) {
      if (starts[part] == 0) {
        throw TIFF.unsupported("strips or tiles left out");
      }
      if (starts[part] + (part < lengths.length ? lengths[part] : 0) > fileBytes) {
        throw TIFF.cutShort();
      }
    }
  }

  private DType dtype() {
    long format = number(TAG_SAMPLE_FORMAT, UNSIGNED);
    if (format == FLOAT && (bits == 16 || bits == 32 || bits == 64)) {
      return bits == 64 ? DType.FLOAT64 : DType.FLOAT32;
    }
    if (format == SIGNED && (bits == 8 || bits == 16 || bits == 32)) {
      return bits == 8 ? DType.INT8 : bits == 16 ? DType.INT16 : DType.INT32;
    }
    if (format != UNSIGNED || bits > 32) {
      throw TIFF.unsupported(bits + " bits of sample format " + format);
    }
    if (bits == 1 && photometric != PALETTE) {
      return DType.BOOL;
    }
    return bits <= 8 ? DType.UINT8 : bits <= 16 ? DType.UINT16 : DType.UINT32;
  }

  /** {@code read} clamps floats to [0, 1], so it serves only where colours must be converted. */
  private Raster raster(ImageReader reader) throws IOException {
    ImageReadParam inFileOrder = reader.getDefaultReadParam();
    inFileOrder.setDestination(
        reader.getRawImageType(0).createBufferedImage((int) width, (int) height));
    return photometric == YCBCR
        ? reader.read(0, inFileOrder).getRaster()
        : reader.readRaster(0, inFileOrder);
  }

  private Picture picture(Raster raster) {
    if (raster.getNumBands() != bands) {
      throw TIFF.unsupported(bands + " bands in colour space " + photometric);
    }
    int orientation = (int) number(Orientation.TAG, Orientation.UNSTATED);
    DType dtype = dtype();
    if (photometric == PALETTE) {
      return Picture.indexed(Rasters.samples(raster, dtype), colorTable(), orientation);
    }
    HeapTensor samples = Rasters.intensities(raster, dtype);
    if (photometric == WHITE_IS_ZERO && bits <= Byte.SIZE && bands == 1) {
      Rasters.invert(samples);
    }
    return new Picture(samples, colors(), orientation);
  }

  private Colors colors() {
    long extra = number(TAG_EXTRA_SAMPLES, STRAIGHT_ALPHA);
    if (photometric == WHITE_IS_ZERO || photometric == BLACK_IS_ZERO) {
      boolean hasAlpha = bands == 2 && extra == STRAIGHT_ALPHA;
      return bands == 1 ? Colors.GREY : hasAlpha ? Colors.GREY_ALPHA : Colors.OTHER;
    }
    if ((photometric == RGB || photometric == YCBCR) && bands >= 3) {
      if (bands > 3 && extra == PREMULTIPLIED_ALPHA) {
        return Colors.PREMULTIPLIED;
      }
      return bands > 3 && extra == STRAIGHT_ALPHA ? Colors.RGBA : Colors.RGB;
    }
    return photometric == INKS && bands >= 4 ? Colors.CMYK : Colors.OTHER;
  }

  /** The map holds all reds, then all greens, then all blues, in 16 bits. */
  private int[] colorTable() {
    int[] map = LongStream.of(numbers(TAG_COLOR_MAP)).mapToInt(c -> (int) (c >> 8) & 255).toArray();
    int size = map.length / 3;
    return IntStream.range(0, size)
        .map(index -> Picture.argb(255, map[index], map[size + index], map[2 * size + index]))
        .toArray();
  }

  private long number(int tag, long byDefault) {
    long[] numbers = numbers(tag);
    return numbers.length == 0 ? byDefault : numbers[0];
  }

  private long[] numbers(int tag) {
    Entry entry = tags.getEntryById(tag);
    Object value = entry == null ? null : entry.getValue();
    if (value == null) {
      return new long[0];
    }
    if (value instanceof Number number) {
      return new long[] {number.longValue()};
    }
    long[] numbers = new long[Array.getLength(value)];
    Arrays.setAll(numbers, index -> Array.getLong(value, index));
    return numbers;
  }
}
