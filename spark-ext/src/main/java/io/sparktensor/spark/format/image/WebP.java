package io.sparktensor.spark.format.image;

import static io.sparktensor.spark.format.image.ImageFormat.WEBP;

import com.twelvemonkeys.imageio.plugins.webp.WebPImageReaderSpi;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.HeapTensor;
import io.sparktensor.spark.format.image.Picture.Colors;
import java.awt.image.Raster;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Set;
import javax.imageio.spi.ImageReaderSpi;

/** Reads a WebP image, or the first frame of an animation. */
final class WebP {
  private static final ImageReaderSpi PLUGIN = new WebPImageReaderSpi();
  private static final int FIRST_CHUNK = 12;
  private static final int CHUNK_HEADER_BYTES = 8;
  private static final int FRAME_HEADER_BYTES = 16;
  private static final int FLAGS = FIRST_CHUNK + CHUNK_HEADER_BYTES;
  private static final int HAS_PROFILE = 0x20;
  private static final int HAS_ALPHA = 0x10;

  /** The lossy decoder keeps several objects for each block of 4 x 4 samples. */
  private static final int LOSSY_PIXEL_BYTES = 24;

  private final byte[] file;
  private final ByteBuffer fields;

  /** Each size that a header states, as width and height. They must agree. */
  private final Set<List<Integer>> sizes = new LinkedHashSet<>();

  private int lossyFrame = -1;
  private boolean flagsAlpha;
  private boolean sawFrame;
  private int plainAlpha = -1;
  private int exifOrientation;
  private int xmpOrientation;

  private WebP(byte[] file) {
    this.file = file;
    this.fields = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN);
  }

  static Picture read(byte[] file, Limits limits) throws IOException {
    WebP webP = new WebP(file.clone());
    long end = CHUNK_HEADER_BYTES + Integer.toUnsignedLong(webP.fields.getInt(4));
    if (end > file.length) {
      throw WEBP.cutShort();
    }
    webP.readChunks(FIRST_CHUNK, (int) end);
    return webP.decode(limits);
  }

  private void readChunks(int first, int end) {
    int at = first;
    while (at <= end - CHUNK_HEADER_BYTES) {
      int start = at + CHUNK_HEADER_BYTES;
      int length = fields.getInt(at + 4);
      if (length < 0 || length > end - start) {
        throw WEBP.cutShort();
      }
      readChunk(Bytes.text(file, at, 4), start, length);
      at = start + length + (length & 1);
    }
  }

  private void readChunk(String type, int start, int length) {
    switch (type) {
      case "VP8X" -> {
        sizes.add(List.of(threeBytes(start + 4) + 1, threeBytes(start + 7) + 1));
        flagsAlpha = (file[FLAGS] & HAS_ALPHA) != 0;
        file[FLAGS] = (byte) (file[FLAGS] & ~HAS_PROFILE); // or the reader would apply it
      }
      case "VP8 " -> {
        lossyFrame = start;
        sizes.add(
            List.of(fields.getShort(start + 6) & 0x3fff, fields.getShort(start + 8) & 0x3fff));
      }
      case "VP8L" -> {
        int size = fields.getInt(start + 1);
        sizes.add(List.of((size & 0x3fff) + 1, ((size >> 14) & 0x3fff) + 1));
      }
      case "ANMF" -> {
        if (!sawFrame) {
          sawFrame = true;
          sizes.add(List.of(threeBytes(start + 6) + 1, threeBytes(start + 9) + 1));
          readChunks(start + FRAME_HEADER_BYTES, start + length);
        }
      }
      case "ALPH" -> plainAlpha = (file[start] & 3) == 0 ? start : -1;
      case "EXIF" -> exifOrientation = Orientation.inExif(file, start, length);
      case "XMP " -> xmpOrientation = Orientation.inXmp(file, start, length);
      default -> {}
    }
  }

  private int threeBytes(int at) {
    return fields.getInt(at - 1) >>> 8;
  }

  private Picture decode(Limits limits) throws IOException {
    if (sizes.size() != 1) {
      throw sawFrame
          ? WEBP.unsupported("a first frame that does not fill the animation")
          : WEBP.damaged("its headers declare the sizes " + sizes);
    }
    List<Integer> size = sizes.iterator().next();
    limits.check(size.get(0), size.get(1), lossyFrame >= 0 ? LOSSY_PIXEL_BYTES : 4);
    WebPInput input = new WebPInput(file);
    boolean onlyLossy = lossyFrame >= 0 && !flagsAlpha;
    TensorType rgb = new TensorType(DType.UINT8, Shape.of(size.get(1), size.get(0), 3));
    HeapTensor samples = onlyLossy ? new HeapTensor(rgb, new byte[rgb.bytes()]) : samples(input);
    if (lossyFrame >= 0) {
      input.seek(lossyFrame);
      LossyWebP.read(input, samples);
    }
    boolean hasAlpha = samples.type().shape().length(2) == 4;
    if (hasAlpha && plainAlpha >= 0) {
      readPlainAlpha(samples.data(), size.get(0));
    }
    int orientation = Orientation.of(exifOrientation, xmpOrientation);
    return new Picture(samples, hasAlpha ? Colors.RGBA : Colors.RGB, orientation);
  }

  private static HeapTensor samples(WebPInput input) throws IOException {
    try (Plugins.Reading reading = Plugins.open(PLUGIN, input)) {
      Raster raster = reading.reader().read(0, reading.reader().getDefaultReadParam()).getRaster();
      return Rasters.samples(raster, DType.UINT8);
    }
  }

  /** The reader takes alpha that is not compressed for opaque. */
  private void readPlainAlpha(byte[] rgba, int width) {
    int filter = (file[plainAlpha] >> 2) & 3;
    for (int pixel = 0; pixel < rgba.length / 4; pixel++) {
      int at = 4 * pixel + 3;
      boolean hasLeft = pixel % width > 0;
      boolean hasAbove = pixel >= width;
      int left = hasLeft ? rgba[at - 4] & 255 : 0;
      int above = hasAbove ? rgba[at - 4 * width] & 255 : 0;
      int predicted;
      if (filter == 0) {
        predicted = 0;
      } else if (!hasLeft || !hasAbove) {
        predicted = left + above;
      } else if (filter == 3) {
        predicted = Math.max(0, Math.min(255, left + above - (rgba[at - 4 * width - 4] & 255)));
      } else {
        predicted = filter == 1 ? left : above;
      }
      rgba[at] = (byte) (file[plainAlpha + 1 + pixel] + predicted);
    }
  }
}
