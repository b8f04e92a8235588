package io.sparktensor.spark.format.image;

import io.sparktensor.kernels.TensorException;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The formats that can be read. */
enum ImageFormat {
  PNG,
  JPEG,
  TIFF,
  WEBP,
  BMP;

  static final int SIGNATURE_BYTES = 18;

  /** "BM" alone starts too many other files, so the size of the header is checked too. */
  private static final Pattern BMP_START =
      Pattern.compile("BM.{12}[\\x0c\\x28\\x34\\x38\\x40\\x6c\\x7c]\\x00{3}", Pattern.DOTALL);

  /** Returns null if the file starts like none of them. */
  static @Nullable ImageFormat of(byte[] file) {
    String start =
        new String(file, 0, Math.min(file.length, SIGNATURE_BYTES), StandardCharsets.ISO_8859_1);
    if (start.startsWith("\211PNG\r\n\032\n")) {
      return PNG;
    }
    if (start.startsWith("\377\330\377")) {
      return JPEG;
    }
    if (Stream.of("II*\0", "MM\0*", "II+\0", "MM\0+").anyMatch(start::startsWith)) {
      return TIFF;
    }
    if (start.startsWith("RIFF") && start.startsWith("WEBP", 8)) {
      return WEBP;
    }
    return BMP_START.matcher(start).matches() ? BMP : null;
  }

  TensorException cutShort() {
    return new TensorException("the " + this + " image ends early; is the file cut short?");
  }

  TensorException damaged(String cause) {
    return new TensorException("the " + this + " image is damaged: " + cause);
  }

  TensorException unsupported(String feature) {
    return new TensorException("a " + this + " image with " + feature + " cannot be read");
  }

  TensorException tooFewBytes(long width, long height, long bytes) {
    return new TensorException(
        "the %s header declares %s x %s pixels, which %s bytes cannot hold; is the file cut short?"
            .formatted(this, width, height, bytes));
  }

  @Override
  public String toString() {
    return this == WEBP ? "WebP" : name();
  }
}
