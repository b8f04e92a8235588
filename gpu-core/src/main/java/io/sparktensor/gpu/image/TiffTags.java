package io.sparktensor.gpu.image;

import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_BITS_PER_SAMPLE;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_COMPRESSION;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_IMAGE_HEIGHT;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_IMAGE_WIDTH;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_PHOTOMETRIC_INTERPRETATION;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_PLANAR_CONFIGURATION;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_SAMPLES_PER_PIXEL;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_STRIP_BYTE_COUNTS;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_STRIP_OFFSETS;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_BYTE_COUNTS;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_OFFSETS;
import static io.sparktensor.gpu.image.ImageFormat.TIFF;

import com.twelvemonkeys.imageio.metadata.CompoundDirectory;
import com.twelvemonkeys.imageio.metadata.Directory;
import com.twelvemonkeys.imageio.metadata.Entry;
import com.twelvemonkeys.imageio.metadata.tiff.TIFFReader;
import com.twelvemonkeys.imageio.stream.ByteArrayImageInputStream;
import java.io.IOException;
import java.lang.reflect.Array;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** The tags of a TIFF's first page, with the defaults of those left out. */
final class TiffTags {
  private static final int PLANAR = 2;

  private final Directory entries;

  private TiffTags(Directory entries) {
    this.entries = entries;
  }

  static TiffTags read(byte[] file) throws IOException {
    CompoundDirectory pages =
        (CompoundDirectory) new TIFFReader().read(new ByteArrayImageInputStream(file));
    if (pages.directoryCount() == 0 || pages.getDirectory(0).size() == 0) {
      throw TIFF.cutShort();
    }
    return new TiffTags(pages.getDirectory(0));
  }

  long width() {
    return number(TAG_IMAGE_WIDTH, 0);
  }

  long height() {
    return number(TAG_IMAGE_HEIGHT, 0);
  }

  long bands() {
    return number(TAG_SAMPLES_PER_PIXEL, 1);
  }

  /** Returns those of the first band. */
  int bits() {
    return (int) number(TAG_BITS_PER_SAMPLE, 1);
  }

  int photometric() {
    return (int) number(TAG_PHOTOMETRIC_INTERPRETATION, Tiff.WHITE_IS_ZERO);
  }

  TiffCompression compression() {
    return TiffCompression.of(number(TAG_COMPRESSION, Tiff.UNCOMPRESSED));
  }

  boolean isPlanar() {
    return bands() > 1 && number(TAG_PLANAR_CONFIGURATION, 1) == PLANAR;
  }

  /** Returns where each strip or tile starts. */
  long[] starts() {
    return numbers(has(TAG_TILE_OFFSETS) ? TAG_TILE_OFFSETS : TAG_STRIP_OFFSETS);
  }

  long[] lengths() {
    return numbers(has(TAG_TILE_OFFSETS) ? TAG_TILE_BYTE_COUNTS : TAG_STRIP_BYTE_COUNTS);
  }

  boolean differsByBand(int tag) {
    return Arrays.stream(numbers(tag)).limit(bands()).distinct().count() > 1;
  }

  boolean has(int tag) {
    return entries.getEntryById(tag) != null;
  }

  long number(int tag, long byDefault) {
    long[] numbers = numbers(tag);
    return numbers.length == 0 ? byDefault : numbers[0];
  }

  long[] numbers(int tag) {
    Object value = value(tag);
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

  /** Returns a tag of bytes or text, or none. */
  byte[] bytes(int tag) {
    Object value = value(tag);
    if (value instanceof String text) {
      return text.getBytes(StandardCharsets.UTF_8);
    }
    return value instanceof byte[] bytes ? bytes : new byte[0];
  }

  private @Nullable Object value(int tag) {
    Entry entry = entries.getEntryById(tag);
    return entry == null ? null : entry.getValue();
  }
}
