package io.sparktensor.spark.format.image;

import static io.sparktensor.spark.format.image.ImageFormat.JPEG;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.format.HeapTensor;
import io.sparktensor.spark.format.image.Picture.Colors;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import javax.imageio.spi.ImageReaderSpi;

/**
 * Reads a JPEG's samples with the JDK's libjpeg, and converts them as libjpeg would. The reader is
 * shown no metadata, since it applies colour profiles and fails on odd ones.
 */
final class Jpeg {
  private static final ImageReaderSpi PLUGIN = Plugins.ofJdk(ImageReaderSpi.class, "jpeg");

  private static final int BASELINE = 0xc0;
  private static final int PROGRESSIVE = 0xc2;
  private static final int HUFFMAN_TABLE = 0xc4;
  private static final int LAST_FRAME_KIND = 0xcf;
  private static final int FIRST_RESTART = 0xd0;
  private static final int START_OF_IMAGE = 0xd8;
  private static final int END_OF_IMAGE = 0xd9;
  private static final int SCAN = 0xda;
  private static final int FIRST_METADATA = 0xe0;

  /** Each scan costs a pass over the whole image. Encoders write about ten. */
  private static final int MAX_SCANS = 100;

  /** A block takes at least a bit, and covers at most 16 x 16 pixels in some component. */
  private static final long MAX_PIXELS_PER_BYTE = 8 * 16 * 16;

  private final byte[] file;
  private final ByteArrayOutputStream essentials;
  private int frame = -1;
  private int scans;
  private boolean jfif;
  private int adobeTransform = -1;
  private int exifOrientation;
  private int xmpOrientation;

  private Jpeg(byte[] file) {
    this.file = file;
    this.essentials = new ByteArrayOutputStream(file.length);
  }

  static Picture read(byte[] file, Limits limits) throws IOException {
    Jpeg jpeg = new Jpeg(file);
    jpeg.readSegments();
    return jpeg.decode(limits);
  }

  private void readSegments() {
    essentials.write(file, 0, 2);
    int at = nextMarker(2);
    while (unsigned(at + 1) != END_OF_IMAGE) {
      int marker = unsigned(at + 1);
      int end = at + 2 + Math.max(2, twoBytes(at + 2));
      int next = nextMarker(end);
      if (marker >= FIRST_METADATA) {
        readMetadata(at + 4, end - at - 4);
      } else {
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
    essentials.write(file, at, 2);
  }

  /** Skips coded data, with its stuffed zeros and restart markers, and padding. */
  private int nextMarker(int from) {
    for (int at = from; at < file.length - 1; at++) {
      if (file[at] == (byte) 0xff) {
        int code = file[at + 1] & 255;
        if (code >= BASELINE && code != 0xff && (code < FIRST_RESTART || code > START_OF_IMAGE)) {
          return at;
        }
      }
    }
    throw JPEG.cutShort();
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

  private Picture decode(Limits limits) throws IOException {
    if (frame < 0 || scans == 0) {
      throw JPEG.damaged("it holds no pixels");
    }
    long height = twoBytes(frame + 1);
    long width = twoBytes(frame + 3);
    int bands = unsigned(frame + 5);
    if (unsigned(frame) != Byte.SIZE || (bands != 1 && bands != 3 && bands != 4)) {
      throw JPEG.unsupported(bands + " bands of " + unsigned(frame) + " bits");
    }
    limits.check(width, height, bands);
    if (width * height > MAX_PIXELS_PER_BYTE * essentials.size()) {
      throw JPEG.tooFewBytes(width, height, essentials.size());
    }
    HeapTensor samples;
    try (Plugins.Reading reading = Plugins.open(PLUGIN, essentials.toByteArray())) {
      samples = Rasters.samples(reading.reader().readRaster(0, null), DType.UINT8);
      reading.requireWholeJpeg(JPEG);
    }
    Colors colors = bands == 1 ? Colors.GREY : bands == 3 ? Colors.RGB : Colors.CMYK;
    if (colors == Colors.RGB && !isStoredAsRgb()) {
      yccToRgb(samples.data(), bands);
    } else if (colors == Colors.CMYK) {
      toInks(samples);
    }
    return new Picture(samples, colors, Orientation.of(exifOrientation, xmpOrientation));
  }

  private boolean isStoredAsRgb() {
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
