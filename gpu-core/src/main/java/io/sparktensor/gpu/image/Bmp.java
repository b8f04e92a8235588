package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.ImageFormat.BMP;

import com.twelvemonkeys.imageio.plugins.bmp.BMPImageReaderSpi;
import io.sparktensor.gpu.image.DecodedImage.Colors;
import io.sparktensor.kernels.DType;
import java.awt.image.BufferedImage;
import java.awt.image.IndexColorModel;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;
import javax.imageio.spi.ImageReaderSpi;

/** Reads a Windows bitmap. */
final class Bmp {
  private static final ImageReaderSpi PLUGIN = new BMPImageReaderSpi();
  private static final int FILE_HEADER_BYTES = 14;
  private static final int OLDEST_HEADER_BYTES = 12;
  private static final int RUNS_OF_8_BITS = 1;
  private static final int RUNS_OF_4_BITS = 2;
  private static final int BIT_FIELDS = 3;
  private static final int MAX_COLORS = 1 << 16;

  private Bmp() {}

  static DecodedImage read(byte[] file, ImageLimits limits) throws IOException {
    check(ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN), limits);
    BufferedImage image;
    try (Plugins.Reading reading = Plugins.open(PLUGIN, file)) {
      image = reading.reader().read(0, reading.reader().getDefaultReadParam());
    }
    if (image.getColorModel() instanceof IndexColorModel indexed) {
      int[] palette = new int[indexed.getMapSize()];
      indexed.getRGBs(palette);
      return DecodedImage.indexed(
          Rasters.samples(image.getRaster(), DType.UINT8), palette, Orientation.UNSTATED);
    }
    if (IntStream.of(image.getSampleModel().getSampleSize()).anyMatch(bits -> bits > Byte.SIZE)) {
      throw BMP.unsupported("more than 8 bits in a band");
    }
    Colors colors = image.getColorModel().hasAlpha() ? Colors.RGBA : Colors.RGB;
    return new DecodedImage(
        Rasters.intensities(image.getRaster(), DType.UINT8), colors, Orientation.UNSTATED);
  }

  private static void check(ByteBuffer file, ImageLimits limits) {
    int headerBytes = file.getInt(FILE_HEADER_BYTES);
    if (file.limit() < FILE_HEADER_BYTES + headerBytes) {
      throw BMP.cutShort();
    }
    boolean oldest = headerBytes == OLDEST_HEADER_BYTES;
    long width = oldest ? file.getChar(18) : file.getInt(18);
    long height = oldest ? file.getChar(20) : Math.abs((long) file.getInt(22));
    int bits = file.getChar(oldest ? 24 : 28);
    int compression = oldest ? 0 : file.getInt(30);
    long colors = oldest ? 0 : Integer.toUnsignedLong(file.getInt(46));
    limits.check(width, height, 4);
    if (compression < 0 || compression > BIT_FIELDS || bits == 0) {
      throw BMP.unsupported("compression " + compression + " of " + bits + " bits");
    }
    if (colors > MAX_COLORS) {
      throw BMP.damaged("it declares a palette of " + colors + " colours");
    }
    boolean runs = compression == RUNS_OF_8_BITS || compression == RUNS_OF_4_BITS;
    if (!runs && width * height * bits / Byte.SIZE > file.limit()) {
      throw BMP.tooFewBytes(width, height, file.limit());
    }
    long start = Integer.toUnsignedLong(file.getInt(10));
    if (runs && start + Integer.toUnsignedLong(file.getInt(34)) > file.limit()) {
      throw BMP.cutShort();
    }
  }
}
