package io.sparktensor.spark.format.image;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.spark.format.ByteSource;
import io.sparktensor.spark.format.HeapTensor;
import java.io.EOFException;
import java.io.IOException;
import java.util.HexFormat;
import java.util.Objects;
import org.apache.commons.lang3.exception.ExceptionUtils;

/** Decodes an image to the pixels that Pillow gives after {@code exif_transpose}. */
public final class Images {
  private Images() {}

  /** Tells from the first bytes whether a file is an image. */
  public static boolean recognizes(ByteSource file) throws IOException {
    int length = (int) Math.min(file.size(), ImageFormat.SIGNATURE_BYTES);
    return ImageFormat.of(file.read(0, length).array()) != null;
  }

  /** Decodes a whole file, which it borrows. */
  public static HeapTensor decode(ByteSource file, ImageMode mode) throws IOException {
    Limits.checkFile(file.size());
    return decode(file.read(0, (int) file.size()).array(), mode);
  }

  /** Gives height, width and bands, and leaves {@code file} as it is. */
  public static HeapTensor decode(byte[] file, ImageMode mode) {
    return decode(file, mode, Limits.DEFAULT);
  }

  static HeapTensor decode(byte[] file, ImageMode mode, Limits limits) {
    ImageFormat format = ImageFormat.of(file);
    if (format == null) {
      throw new TensorException(
          "not a PNG, JPEG, TIFF, WebP or BMP image: it starts with the bytes [%s]"
              .formatted(HexFormat.ofDelimiter(" ").formatHex(file, 0, Math.min(8, file.length))));
    }
    Picture picture = read(format, file, limits);
    return Orientation.upright(Modes.convert(picture, mode), picture.orientation());
  }

  private static Picture read(ImageFormat format, byte[] file, Limits limits) {
    try {
      return switch (format) {
        case PNG -> Png.read(file, limits);
        case JPEG -> Jpeg.read(file, limits);
        case TIFF -> Tiff.read(file, limits);
        case WEBP -> WebP.read(file, limits);
        case BMP -> Bmp.read(file, limits);
      };
    } catch (TensorException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      // The readers meet damage with exceptions of every kind, and no real I/O is involved.
      Throwable cause = ExceptionUtils.getRootCause(e);
      throw cause instanceof EOFException
          ? format.cutShort()
          : new TensorException(
              "the %s image is damaged or of an unsupported kind: %s"
                  .formatted(format, Objects.requireNonNullElse(cause.getMessage(), cause)),
              e);
    }
  }
}
