package io.sparktensor.spark.format.image;

import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_BITS_PER_SAMPLE;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_COLOR_MAP;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_COMPRESSION;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_EXTRA_SAMPLES;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_FILL_ORDER;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_IMAGE_HEIGHT;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_IMAGE_WIDTH;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_JPEG_TABLES;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_PHOTOMETRIC_INTERPRETATION;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_PLANAR_CONFIGURATION;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_PREDICTOR;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_ROWS_PER_STRIP;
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
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.HeapTensor;
import io.sparktensor.spark.format.image.Picture.Colors;
import java.awt.image.Raster;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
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
  private static final int PLANAR = 2;
  private static final List<Integer> SHARED_BY_PLANES =
      List.of(
          TAG_IMAGE_WIDTH,
          TAG_IMAGE_HEIGHT,
          TAG_BITS_PER_SAMPLE,
          TAG_SAMPLE_FORMAT,
          TAG_COMPRESSION,
          TAG_PREDICTOR,
          TAG_FILL_ORDER,
          TAG_ROWS_PER_STRIP,
          TAG_TILE_WIDTH,
          TAG_TILE_HEIGTH);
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
    return tiff.picture(tiff.isPlanar() ? tiff.planes(file) : tiff.samples(file, tiff.bands));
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
    long[] starts = numbers(startsTag());
    long[] lengths = numbers(lengthsTag());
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

  private boolean isPlanar() {
    return bands > 1
        && number(TAG_PLANAR_CONFIGURATION, 1) == PLANAR
        && photometric != YCBCR
        && tags.getEntryById(TAG_JPEG_TABLES) == null;
  }

  /** The reader drops the planes that are not colours, so it is shown each as a grey image. */
  private HeapTensor planes(byte[] file) throws IOException {
    TensorType type = new TensorType(dtype(), Shape.ofLongs(height, width, bands));
    byte[] data = new byte[type.bytes()];
    long[] starts = numbers(startsTag());
    long[] lengths = numbers(lengthsTag());
    ByteBuffer single =
        ByteBuffer.wrap(Arrays.copyOf(file, file.length + plane(starts, lengths, 0).maxBytes()))
            .order(file[0] == 'I' ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
    int sampleBytes = type.dtype().bytes();
    int pixelBytes = (int) bands * sampleBytes;
    for (int band = 0; band < bands; band++) {
      plane(starts, lengths, band).write(single, file.length);
      byte[] plane = samples(single.array(), 1).data();
      for (int from = 0, to = band * sampleBytes; from < plane.length; to += pixelBytes) {
        for (int offset = 0; offset < sampleBytes; offset++) {
          data[to + offset] = plane[from++];
        }
      }
    }
    return new HeapTensor(type, data);
  }

  private TiffDirectory plane(long[] starts, long[] lengths, int band) {
    if (starts.length % bands != 0 || lengths.length != starts.length) {
      throw TIFF.damaged(starts.length + " strips or tiles do not make " + bands + " planes");
    }
    TiffDirectory plane = new TiffDirectory();
    for (int tag : SHARED_BY_PLANES) {
      if (tags.getEntryById(tag) != null) {
        plane.put(tag, number(tag, 0));
      }
    }
    plane.put(TAG_PHOTOMETRIC_INTERPRETATION, BLACK_IS_ZERO);
    int parts = starts.length / (int) bands;
    int first = band * parts;
    plane.put(startsTag(), Arrays.copyOfRange(starts, first, first + parts));
    plane.put(lengthsTag(), Arrays.copyOfRange(lengths, first, first + parts));
    return plane;
  }

  private int startsTag() {
    return tags.getEntryById(TAG_TILE_OFFSETS) != null ? TAG_TILE_OFFSETS : TAG_STRIP_OFFSETS;
  }

  private int lengthsTag() {
    return startsTag() == TAG_TILE_OFFSETS ? TAG_TILE_BYTE_COUNTS : TAG_STRIP_BYTE_COUNTS;
  }

  private HeapTensor samples(byte[] file, long expectedBands) throws IOException {
    Raster raster;
    try (Plugins.Reading reading = Plugins.open(PLUGIN, file)) {
      ImageReader reader = reading.reader();
      ImageReadParam inFileOrder = reader.getDefaultReadParam();
      inFileOrder.setDestination(
          reader.getRawImageType(0).createBufferedImage((int) width, (int) height));
      // read() clamps floats to [0, 1], so it serves only where colours must be converted.
      raster =
          photometric == YCBCR
              ? reader.read(0, inFileOrder).getRaster()
              : reader.readRaster(0, inFileOrder);
      reading.requireWholeJpeg(TIFF);
    }
    if (raster.getNumBands() != expectedBands) {
      throw TIFF.unsupported(bands + " bands in colour space " + photometric);
    }
    return photometric == PALETTE
        ? Rasters.samples(raster, dtype())
        : Rasters.intensities(raster, dtype());
  }

  private Picture picture(HeapTensor samples) {
    int orientation = (int) number(Orientation.TAG, Orientation.UNSTATED);
    if (photometric == PALETTE) {
      return Picture.indexed(samples, colorTable(), orientation);
    }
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
