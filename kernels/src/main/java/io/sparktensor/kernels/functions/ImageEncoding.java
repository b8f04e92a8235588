package io.sparktensor.kernels.functions;

import io.sparktensor.kernels.TensorException;
import java.util.Locale;

/** The image formats that can be written. */
public enum ImageEncoding {
  PNG,
  JPEG,
  BMP,
  TIFF;

  /** Reads a format's name or its usual suffix, in any case. */
  public static ImageEncoding of(String name) {
    return switch (name.toLowerCase(Locale.ROOT)) {
      case "png" -> PNG;
      case "jpeg", "jpg" -> JPEG;
      case "bmp" -> BMP;
      case "tiff", "tif" -> TIFF;
      default ->
          throw new TensorException("unknown format '" + name + "'; use png, jpeg, bmp or tiff");
    };
  }
}
