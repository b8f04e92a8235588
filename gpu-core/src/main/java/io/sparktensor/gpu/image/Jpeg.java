package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.ImageFormat.JPEG;

import io.sparktensor.gpu.image.DecodedImage.Colors;
import io.sparktensor.gpu.image.JpegFile.Container;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.awt.color.ColorSpace;
import java.awt.image.DataBuffer;
import java.awt.image.Raster;
import java.io.IOException;
import java.nio.ByteBuffer;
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

  private static final ImageReaderSpi PLUGIN = Plugins.ofJdk(ImageReaderSpi.class, "jpeg");
  private static final ImageTypeSpecifier RGB =
      ImageTypeSpecifier.createInterleaved(
          ColorSpace.getInstance(ColorSpace.CS_sRGB),
          new int[] {0, 1, 2},
          DataBuffer.TYPE_BYTE,
          /* hasAlpha= */ false,
          /* isAlphaPremultiplied= */ false);

  /** The longest restart interval, counted in coding units of 8 or 16 pixels a side. */
  private static final int MAX_UNITS = 0xffff;

  private static final byte[] LONGEST_INTERVAL = {
    -1, (byte) JpegFile.RESTART_INTERVAL, 0, 4, -1, -1
  };

  private static final String BYTES_LEFT_OVER = "extraneous bytes before marker 0xd9";

  private final JpegFile file;

  private Jpeg(JpegFile file) {
    this.file = file;
  }

  static DecodedImage read(byte[] file, ImageLimits limits) throws IOException {
    return read(file, limits, TurboJpeg.INSTALLED);
  }

  static DecodedImage read(byte[] file, ImageLimits limits, Shortcut shortcut) throws IOException {
    return new Jpeg(new JpegFile(file, Container.NONE)).decode(limits, shortcut);
  }

  /** Reads a tile of a TIFF. Its inks are not inverted, and its bands need not be colours. */
  static HeapTensor readTile(byte[] tile, ImageLimits limits, boolean isYcc) throws IOException {
    Container container = isYcc ? Container.YCBCR : Container.AS_STORED;
    return new Jpeg(new JpegFile(tile, container)).decode(limits, TurboJpeg.INSTALLED).samples();
  }

  private DecodedImage decode(ImageLimits limits, Shortcut shortcut) throws IOException {
    TensorType type = file.checkedType(limits);
    int bands = file.bands();
    boolean isQuick = file.isOrdinary() && file.units() <= MAX_UNITS;
    HeapTensor samples = isQuick ? shortcut.decode(checkedStrictly(), type) : null;
    Colors colors = bands == 1 ? Colors.GREY : bands == 3 ? Colors.RGB : Colors.CMYK;
    return new DecodedImage(
        samples != null ? samples : readWithJdk(type.shape(), colors), colors, file.orientation());
  }

  /**
   * libjpeg-turbo passes over a bad Huffman code in silence unless a sequential file has restarts.
   * So it is given an interval that the image is too small to reach.
   */
  private byte[] checkedStrictly() {
    byte[] plain = file.essentials();
    if (file.progressive || file.restartInterval > 0) {
      return plain;
    }
    return ByteBuffer.allocate(plain.length + LONGEST_INTERVAL.length)
        .put(plain, 0, file.firstScan)
        .put(LONGEST_INTERVAL)
        .put(plain, file.firstScan, plain.length - file.firstScan)
        .array();
  }

  private HeapTensor readWithJdk(Shape shape, Colors colors) throws IOException {
    byte[] coded = file.essentials();
    HeapTensor samples = file.lacksEnd ? readWithoutEnd(coded, shape) : readWhole(coded, shape);
    if (colors == Colors.RGB && !file.isPlainYcc() && !file.isStoredAsRgb()) {
      yccToRgb(samples.data(), 3);
    } else if (colors == Colors.CMYK && file.container == Container.NONE) {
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
    Raster raster = file.isPlainYcc() ? readRgb(reader, shape) : reader.readRaster(0, null);
    return Rasters.samples(raster, DType.UINT8);
  }

  private static Raster readRgb(ImageReader reader, Shape shape) throws IOException {
    ImageReadParam into = reader.getDefaultReadParam();
    into.setDestination(RGB.createBufferedImage(shape.length(1), shape.length(0)));
    return reader.read(0, into).getRaster();
  }

  /** Adobe stores inks inverted, and YCCK inverts the first three once more. */
  private void toInks(HeapTensor samples) {
    if (file.adobeTransform <= 0) {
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
}
