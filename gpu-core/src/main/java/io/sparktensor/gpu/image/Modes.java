package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.DecodedImage.argb;

import io.sparktensor.gpu.image.DecodedImage.Colors;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;

/** Converts samples to a mode, with the arithmetic of Pillow's {@code convert}. */
final class Modes {
  private static final int OPAQUE = 255;

  private Modes() {}

  static HeapTensor convert(DecodedImage picture, ImageMode mode) {
    if (mode == ImageMode.UNCHANGED) {
      return picture.samples();
    }
    TensorType stored = picture.samples().type();
    Colors colors = picture.colors();
    boolean canIndex = stored.dtype() == DType.UINT8 || stored.dtype() == DType.UINT16;
    if (colors == Colors.OTHER || (picture.isIndexed() && !canIndex)) {
      throw new TensorException(
          "the image's samples, %s, are not colours that convert to %s; use mode 'unchanged', or for a TIFF file the option tile"
              .formatted(stored, mode));
    }
    Shape shape = stored.shape();
    int bands = mode == ImageMode.L ? 1 : mode == ImageMode.RGB ? 3 : 4;
    TensorType type =
        new TensorType(DType.UINT8, Shape.of(shape.length(0), shape.length(1), bands));
    byte[] samples = eightBits(picture);
    boolean ready =
        bands == shape.length(2)
            && colors == (bands == 1 ? Colors.GREY : bands == 3 ? Colors.RGB : Colors.RGBA);
    byte[] pixels = ready ? samples : recolor(picture, samples, bands, type.bytes());
    if (mode == ImageMode.RGBA && picture.transparent().length > 0) {
      clearTransparent(picture, pixels);
    }
    return new HeapTensor(type, pixels);
  }

  private static byte[] recolor(DecodedImage picture, byte[] samples, int bands, int bytes) {
    int step = picture.samples().type().shape().length(2);
    byte[] pixels = new byte[bytes];
    for (int from = 0, to = 0; to < bytes; from += step, to += bands) {
      int color = color(picture, samples, from);
      int red = (color >> 16) & 255;
      int green = (color >> 8) & 255;
      int blue = color & 255;
      if (bands == 1) {
        // ITU-R 601 luma, in 16 bits of fixed point.
        pixels[to] = (byte) ((red * 19595 + green * 38470 + blue * 7471 + 0x8000) >> 16);
        continue;
      }
      pixels[to] = (byte) red;
      pixels[to + 1] = (byte) green;
      pixels[to + 2] = (byte) blue;
      if (bands == 4) {
        pixels[to + 3] = (byte) (color >> 24);
      }
    }
    return pixels;
  }

  private static int color(DecodedImage picture, byte[] samples, int at) {
    int first = samples[at] & 255;
    return switch (picture.colors()) {
      case GREY, OTHER -> argb(OPAQUE, first, first, first);
      case GREY_ALPHA -> argb(samples[at + 1] & 255, first, first, first);
      case PALETTE -> inPalette(picture, at);
      case PALETTE_ALPHA -> (samples[at + 1] & 255) << 24 | (inPalette(picture, at) & 0xffffff);
      case RGB -> argb(OPAQUE, first, samples[at + 1] & 255, samples[at + 2] & 255);
      case RGBA -> argb(samples[at + 3] & 255, first, samples[at + 1] & 255, samples[at + 2] & 255);
      case PREMULTIPLIED -> {
        int alpha = samples[at + 3] & 255;
        yield argb(
            alpha,
            divided(samples[at], alpha),
            divided(samples[at + 1], alpha),
            divided(samples[at + 2], alpha));
      }
      case CMYK -> {
        int white = 255 - (samples[at + 3] & 255);
        yield argb(
            OPAQUE,
            underInk(white, samples[at]),
            underInk(white, samples[at + 1]),
            underInk(white, samples[at + 2]));
      }
    };
  }

  private static int inPalette(DecodedImage picture, int at) {
    int length = picture.samples().type().dtype().bytes();
    int index = (int) Bytes.littleEndian(picture.samples().data(), at * length, length);
    return index < picture.palette().length ? picture.palette()[index] : argb(OPAQUE, 0, 0, 0);
  }

  private static int divided(byte sample, int alpha) {
    return alpha == 0 ? 0 : Math.min(255, (sample & 255) * 255 / alpha);
  }

  private static int underInk(int white, byte ink) {
    return white - ((ink & 255) * white + 127) / 255;
  }

  private static void clearTransparent(DecodedImage picture, byte[] rgba) {
    byte[] key = picture.transparent();
    byte[] stored = picture.samples().data();
    for (int from = 0, alpha = 3; from < stored.length; from += key.length, alpha += 4) {
      if (Arrays.equals(stored, from, from + key.length, key, 0, key.length)) {
        rgba[alpha] = 0;
      }
    }
  }

  /** Gives uint8 samples that reach 255 where the given ones reach {@code white}. */
  static HeapTensor stretched(HeapTensor samples, int white) {
    if (white == 255) {
      return samples;
    }
    byte[] levels = new byte[256];
    for (int sample = 0; sample < levels.length; sample++) {
      levels[sample] = (byte) stretch(sample, white, 255);
    }
    byte[] data = samples.data().clone();
    for (int at = 0; at < data.length; at++) {
      data[at] = levels[data[at] & 255];
    }
    return new HeapTensor(samples.type(), data);
  }

  private static int stretch(int sample, int white, int full) {
    return white == full ? sample : (int) Math.min(full, Math.rint((double) sample / white * full));
  }

  /**
   * Unsigned samples of 9 to 16 bits keep their highest 8. Other numbers have no fixed range, and
   * are clipped.
   */
  private static byte[] eightBits(DecodedImage picture) {
    HeapTensor samples = picture.samples();
    DType dtype = samples.type().dtype();
    if (dtype == DType.UINT8) {
      return stretched(samples, picture.white()).data();
    }
    ByteBuffer wide = ByteBuffer.wrap(samples.data()).order(ByteOrder.LITTLE_ENDIAN);
    byte[] narrow = new byte[samples.type().shape().size()];
    for (int index = 0; index < narrow.length; index++) {
      long value =
          switch (dtype) {
            case BOOL -> wide.get(index) * 255L;
            case UINT16 -> stretch(wide.getChar(2 * index), picture.white(), 0xffff) >> 8;
            case INT8 -> wide.get(index);
            case INT16 -> wide.getShort(2 * index);
            case INT32 -> wide.getInt(4 * index);
            case UINT32 -> Integer.toUnsignedLong(wide.getInt(4 * index));
            case INT64 -> wide.getLong(8 * index);
            case UINT64 -> wide.getLong(8 * index) < 0 ? 255 : wide.getLong(8 * index);
            case FLOAT32 -> (long) wide.getFloat(4 * index);
            case FLOAT64 -> (long) wide.getDouble(8 * index);
            default -> throw new IllegalArgumentException("no reader gives " + dtype);
          };
      narrow[index] = (byte) Math.max(0, Math.min(255, value));
    }
    return narrow;
  }
}
