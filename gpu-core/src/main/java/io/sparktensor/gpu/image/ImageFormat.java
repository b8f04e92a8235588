package io.sparktensor.gpu.image;

import io.sparktensor.kernels.TensorException;
import java.io.EOFException;
import java.io.IOException;
import java.util.Objects;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** The formats that are known by their first bytes. Some are known only to be named in an error. */
enum ImageFormat {
  PNG("PNG", "\\x89PNG\r\n\\x1a\n", Png::read),
  JPEG("JPEG", "\\xff\\xd8\\xff", Jpeg::read),
  TIFF("TIFF", "II[*+]\\x00|MM\\x00[*+]", Tiff::read),
  WEBP("WebP", "RIFF.{4}WEBP", WebP::read),
  GIF("GIF", "GIF8[79]a", Gif::read),
  /** "BM" alone starts too many other files, so the size of the header is checked too. */
  BMP("BMP", "BM.{12}[\\x0c\\x28\\x34\\x38\\x40\\x6c\\x7c]\\x00{3}", Bmp::read),
  NETPBM("Netpbm", "P([1-6fF]|0CMYK)\\s+[#0-9]", Netpbm::read),

  /** This and the next share MP4's container, whose first box lists brands of four letters. */
  AVIF("AVIF", "\\x00{3}.ftyp(.{4}){0,8}avi[fs]", null),
  HEIC("HEIC", "\\x00{3}.ftyp(hei[cxms]|hev[cxms]|mif1|msf1)", null),
  JPEG_XL("JPEG XL", "\\xff\n|\\x00{3}\\x0cJXL \r\n\\x87\n", null),
  JPEG_2000("JPEG 2000", "\\xff\\x4f\\xff\\x51|\\x00{3}\\x0cjP  \r\n\\x87\n", null),
  JPEG_XR("JPEG XR", "II\\xbc\\x01", null),
  OPEN_EXR("OpenEXR", "v/1\\x01", null),
  RADIANCE("Radiance HDR", "#\\?(RADIANCE|RGBE)", null),
  PHOTOSHOP("Photoshop", "8BPS\\x00[\\x01\\x02]", null),
  PAM("PAM", "P7\n", null),
  QOI("QOI", "qoif", null),
  DDS("DDS", "DDS \\x7c\\x00{3}", null),
  ICO("ICO", "\\x00\\x00\\x01\\x00[^\\x00]\\x00.{4}[\\x00\\x01]\\x00", null),
  FITS("FITS", "SIMPLE  = ", null),
  DICOM("DICOM", ".{128}DICM", null);

  interface Reader {
    DecodedImage read(byte[] file, ImageLimits limits) throws IOException;
  }

  static final int SIGNATURE_BYTES = 132;
  static final String READABLE = "PNG, JPEG, TIFF, WebP, GIF, BMP or Netpbm";

  private final String title;
  private final Pattern signature;

  @SuppressWarnings("ImmutableEnumChecker") // Each is a static method.
  private final @Nullable Reader reader;

  ImageFormat(String title, String signature, @Nullable Reader reader) {
    this.title = title;
    this.signature = Pattern.compile(signature, Pattern.DOTALL);
    this.reader = reader;
  }

  /** Returns null if the file starts like none of them. */
  static @Nullable ImageFormat of(byte[] file) {
    String start = Bytes.text(file, 0, Math.min(file.length, SIGNATURE_BYTES));
    return Stream.of(values())
        .filter(format -> format.signature.matcher(start).lookingAt())
        .findFirst()
        .orElse(null);
  }

  DecodedImage read(byte[] file, ImageLimits limits) {
    if (reader == null) {
      throw new TensorException(
          "%s images cannot be read; convert this one to %s".formatted(this, READABLE));
    }
    try {
      return reader.read(file, limits);
    } catch (TensorException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      throw damaged(e);
    }
  }

  /** Readers of bytes in memory meet damage with exceptions of every kind. */
  TensorException damaged(Exception thrown) {
    Throwable cause = thrown;
    while (cause.getCause() != null) {
      cause = cause.getCause();
    }
    return cause instanceof EOFException
        ? cutShort()
        : new TensorException(
            "the %s image is damaged or of an unsupported kind: %s"
                .formatted(this, Objects.requireNonNullElse(cause.getMessage(), cause)),
            thrown);
  }

  TensorException damaged(String cause) {
    return new TensorException("the " + this + " image is damaged: " + cause);
  }

  TensorException cutShort() {
    return new TensorException("the " + this + " image ends early; is the file cut short?");
  }

  TensorException unsupported(String feature) {
    return UnsupportedImage.of("a " + this + " image with " + feature + " cannot be read");
  }

  TensorException tooFewBytes(long width, long height, long bytes) {
    return new TensorException(
        "the %s header declares %s x %s pixels, which %s bytes cannot hold; is the file cut short?"
            .formatted(this, width, height, bytes));
  }

  @Override
  public String toString() {
    return title;
  }
}
