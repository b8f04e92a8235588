package io.sparktensor.gpu.image;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageEncoding;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.awt.Transparency;
import java.awt.color.ColorSpace;
import java.awt.image.BufferedImage;
import java.awt.image.ColorModel;
import java.awt.image.ComponentColorModel;
import java.awt.image.DataBuffer;
import java.awt.image.WritableRaster;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import javax.imageio.IIOImage;
import javax.imageio.ImageWriteParam;
import javax.imageio.ImageWriter;
import javax.imageio.plugins.jpeg.JPEGImageWriteParam;
import javax.imageio.spi.ImageWriterSpi;
import javax.imageio.stream.ImageOutputStream;
import javax.imageio.stream.MemoryCacheImageOutputStream;
import org.jspecify.annotations.Nullable;

/** Writes a tensor of height, width and optionally bands as an image file. */
public final class ImageEncoder {
  private static final ImageWriterSpi PNG = Plugins.ofJdk(ImageWriterSpi.class, "png");
  private static final ImageWriterSpi JPEG = Plugins.ofJdk(ImageWriterSpi.class, "jpeg");
  private static final ImageWriterSpi BMP = Plugins.ofJdk(ImageWriterSpi.class, "bmp");
  private static final int MAX_JPEG_SIDE = 65_500;

  private ImageEncoder() {}

  /** {@code quality}, from 1 to 100, applies to JPEG alone. */
  public static byte[] encode(HeapTensor tensor, ImageEncoding format, long quality) {
    TensorType type = tensor.type();
    Shape shape = type.shape();
    if (shape.rank() < 2 || shape.rank() > 3 || shape.size() == 0) {
      throw new TensorException(
          "an image has height, width and optionally bands, none of them 0, but the shape is "
              + shape);
    }
    int bands = shape.rank() == 2 ? 1 : shape.length(2);
    boolean bytes = type.dtype() == DType.UINT8;
    return switch (format) {
      case PNG -> {
        boolean fits = bands <= 4 && (bytes || type.dtype() == DType.UINT16);
        require(fits, "png holds 1 to 4 bands of uint8 or uint16", type);
        yield write(PNG, tensor, bands, null);
      }
      case JPEG -> {
        require(bytes && (bands == 1 || bands == 3), "jpeg holds 1 or 3 bands of uint8", type);
        if (Math.max(shape.length(0), shape.length(1)) > MAX_JPEG_SIDE) {
          throw new TensorException(
              "jpeg holds at most %s pixels a side, but the shape is %s; use png"
                  .formatted(MAX_JPEG_SIDE, shape));
        }
        yield write(JPEG, tensor, bands, ofQuality(quality));
      }
      case BMP -> {
        require(bytes && (bands == 1 || bands == 3), "bmp holds 1 or 3 bands of uint8", type);
        yield write(BMP, tensor, bands, null);
      }
      case TIFF -> {
        boolean fits = bands <= TiffEncoder.MAX_BANDS && TiffEncoder.holds(type.dtype());
        require(fits, "tiff holds up to 65535 bands of integers up to 32 bits or of float32", type);
        yield TiffEncoder.encode(tensor, bands);
      }
    };
  }

  private static void require(boolean fits, String rule, TensorType type) {
    if (!fits) {
      throw new TensorException(
          "%s, but the tensor is %s; use tensor_cast, tensor_transpose to put bands last, or another format"
              .formatted(rule, type));
    }
  }

  private static ImageWriteParam ofQuality(long quality) {
    ImageWriteParam settings = new JPEGImageWriteParam(null);
    settings.setCompressionMode(ImageWriteParam.MODE_EXPLICIT);
    // libjpeg scales its tables by a whole percentage, and rounds halves up. The JDK's floats need
    // a
    // little more to do the same.
    double scale = ((quality < 50 ? 5000 / quality : 200 - 2 * quality) + 0.002) / 100;
    settings.setCompressionQuality((float) (scale > 1 ? 0.5 / scale : 1 - scale / 2));
    return settings;
  }

  private static byte[] write(
      ImageWriterSpi plugin, HeapTensor tensor, int bands, @Nullable ImageWriteParam settings) {
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    try (ImageOutputStream output = new MemoryCacheImageOutputStream(file)) {
      ImageWriter writer = plugin.createWriterInstance();
      try {
        writer.setOutput(output);
        writer.write(null, new IIOImage(image(tensor, bands), null, null), settings);
      } finally {
        writer.dispose();
      }
    } catch (IOException e) {
      throw new TensorException("cannot encode " + tensor.type() + ": " + e.getMessage(), e);
    }
    return file.toByteArray();
  }

  private static BufferedImage image(HeapTensor tensor, int bands) {
    int height = tensor.type().shape().length(0);
    int width = tensor.type().shape().length(1);
    boolean wide = tensor.type().dtype() == DType.UINT16;
    boolean hasAlpha = bands % 2 == 0;
    ColorModel colors =
        new ComponentColorModel(
            ColorSpace.getInstance(bands < 3 ? ColorSpace.CS_GRAY : ColorSpace.CS_sRGB),
            hasAlpha,
            /* isAlphaPremultiplied= */ false,
            hasAlpha ? Transparency.TRANSLUCENT : Transparency.OPAQUE,
            wide ? DataBuffer.TYPE_USHORT : DataBuffer.TYPE_BYTE);
    WritableRaster raster = colors.createCompatibleWritableRaster(width, height);
    raster.setDataElements(0, 0, width, height, wide ? shorts(tensor.data()) : tensor.data());
    return new BufferedImage(colors, raster, /* isRasterPremultiplied= */ false, null);
  }

  private static short[] shorts(byte[] data) {
    short[] shorts = new short[data.length / Short.BYTES];
    ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN).asShortBuffer().get(shorts);
    return shorts;
  }
}
