package io.sparktensor.spark.format;

import java.util.Locale;

/** What a member of a WebDataset sample holds. The end of its extension tells. */
public enum MemberKind {
  IMAGE,
  NPY,
  INTEGER,
  TEXT,
  BINARY;

  public static MemberKind of(String extension) {
    return switch (suffix(extension)) {
      case "jpg", "jpeg", "png", "tif", "tiff", "webp", "gif", "bmp", "pbm", "pgm", "ppm", "pnm" ->
          IMAGE;
      case "npy" -> NPY;
      case "cls" -> INTEGER;
      case "txt", "json" -> TEXT;
      default -> BINARY;
    };
  }

  /** Returns {@code png} for {@code seg.PNG}. */
  public static String suffix(String extension) {
    return extension.substring(extension.lastIndexOf('.') + 1).toLowerCase(Locale.ROOT);
  }
}
