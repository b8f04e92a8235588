package io.sparktensor.gpu.image;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.zip.InflaterInputStream;

/**
 * A text chunk of a PNG. A damaged one is empty, since the pixels may well be whole.
 *
 * @param type tEXt, zTXt or iTXt
 * @param start of what follows the keyword
 */
record PngText(String type, int start, int end) {
  static final PngText ABSENT = new PngText("tEXt", 0, 0);

  /** Pillow's limit too. */
  private static final int MAX_INFLATED_BYTES = 1 << 20;

  byte[] bytes(byte[] file) {
    if (type.equals("tEXt") || start == end) {
      return Arrays.copyOfRange(file, start, end);
    }
    // Before the text stand a method; or a flag, a method, a language and a translated keyword.
    boolean international = type.equals("iTXt");
    int text = international ? afterZero(file, afterZero(file, start + 2)) : start + 1;
    if (international && file[start] == 0) {
      return Arrays.copyOfRange(file, text, end);
    }
    try (InputStream inflated =
        new InflaterInputStream(new ByteArrayInputStream(file, text, end - text))) {
      return inflated.readNBytes(MAX_INFLATED_BYTES);
    } catch (IOException damaged) {
      return new byte[0];
    }
  }

  /** Reads ImageMagick's form for bytes: three lines of header, then hexadecimal digits. */
  byte[] rawProfile(byte[] file) {
    String[] parts = new String(bytes(file), StandardCharsets.ISO_8859_1).split("\n", 4);
    try {
      return HexFormat.of().parseHex(parts[parts.length - 1].replaceAll("\\s", ""));
    } catch (IllegalArgumentException damaged) {
      return new byte[0];
    }
  }

  private int afterZero(byte[] file, int from) {
    int at = from;
    while (at < end && file[at] != 0) {
      at++;
    }
    return Math.min(at + 1, end);
  }
}
