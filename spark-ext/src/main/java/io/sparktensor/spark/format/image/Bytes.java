package io.sparktensor.spark.format.image;

import java.nio.charset.StandardCharsets;

/** Looks for the ASCII tags that containers are made of. */
final class Bytes {
  private Bytes() {}

  static boolean holds(byte[] file, int at, String tag) {
    return at <= file.length - tag.length() && tag.equals(text(file, at, tag.length()));
  }

  static String text(byte[] file, int at, int length) {
    return new String(file, at, length, StandardCharsets.ISO_8859_1);
  }
}
