package io.sparktensor.gpu.image;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.kernels.ir.HeapTensor;
import java.io.IOException;
import java.util.HexFormat;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.function.Supplier;
import org.slf4j.LoggerFactory;

/** Decodes an image to the pixels that Pillow gives after {@code exif_transpose}. */
public final class Images {
  public static final AtomicBoolean WARNED_OF_LOST_RANGE = new AtomicBoolean();

  private Images() {}

  /** Tells from the first bytes whether a file is an image, even of a format that is refused. */
  public static boolean recognizes(ByteSource file) throws IOException {
    int length = (int) Math.min(file.size(), ImageFormat.SIGNATURE_BYTES);
    return ImageFormat.of(file.read(0, length).array()) != null;
  }

  /** Reads the whole of a file, which it borrows. */
  public static byte[] bytesOf(ByteSource file) throws IOException {
    UnsupportedImage.unless(
        () -> ImageLimits.checkFile(file.size()), TiffTags.recognizes(file) ? Tiff.USE_TILE : "");
    return file.read(0, (int) file.size()).array();
  }

  /** Gives height, width and bands, and leaves {@code file} as it is. */
  public static HeapTensor decode(byte[] file, ImageMode mode) {
    return decode(file, mode, ImageLimits.DEFAULT);
  }

  static HeapTensor decode(byte[] file, ImageMode mode, ImageLimits limits) {
    return pixels(read(file, limits), mode);
  }

  /**
   * Decodes for a user who chose no mode, and warns of the first measurement that loses its range.
   *
   * @param source gives the file or function to name in the warning
   */
  public static HeapTensor decodeInDefaultMode(byte[] file, Supplier<String> source) {
    DecodedImage picture = read(file, ImageLimits.DEFAULT);
    if (picture.isMeasurement() && !WARNED_OF_LOST_RANGE.getAndSet(true)) {
      LoggerFactory.getLogger(Images.class)
          .warn(
              "{}: the default mode, RGB, reduces this image's one band of {} to the range 0 to 255;"
                  + " use mode 'unchanged' to keep its values. This is said once.",
              source.get(),
              picture.samples().type().dtype());
    }
    return pixels(picture, ImageMode.RGB);
  }

  private static DecodedImage read(byte[] file, ImageLimits limits) {
    ImageFormat format = ImageFormat.of(file);
    if (format == null) {
      throw new TensorException(
          "not a %s image: it starts with the bytes [%s]"
              .formatted(
                  ImageFormat.READABLE,
                  HexFormat.ofDelimiter(" ").formatHex(file, 0, Math.min(8, file.length))));
    }
    return format.read(file, limits);
  }

  private static HeapTensor pixels(DecodedImage picture, ImageMode mode) {
    return Orientation.upright(Modes.convert(picture, mode), picture.orientation());
  }
}
