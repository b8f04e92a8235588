package io.sparktensor.gpu.image;

import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The eight ways, numbered by EXIF from 1, in which an image may be stored turned or mirrored. */
final class Orientation {
  static final int UNSTATED = 0;
  static final int TAG = 274;

  private static final Pattern IN_XMP = Pattern.compile("tiff:Orientation(?:=\"|>)([0-9])");
  private static final String EXIF_PREFIX = "Exif\0\0";
  private static final int ENTRY_BYTES = 12;
  private static final int TYPE_LONG = 4;

  private Orientation() {}

  /** Damaged metadata says nothing, since the pixels may well be whole. */
  static int inExif(byte[] file, int start, int length) {
    int skipped =
        length >= EXIF_PREFIX.length() && Bytes.holds(file, start, EXIF_PREFIX)
            ? EXIF_PREFIX.length()
            : 0;
    ByteBuffer tiff = ByteBuffer.wrap(file, start + skipped, length - skipped).slice();
    if (tiff.limit() < 8) {
      return UNSTATED;
    }
    tiff.order(tiff.get(0) == 'I' ? ByteOrder.LITTLE_ENDIAN : ByteOrder.BIG_ENDIAN);
    int directory = tiff.getInt(4);
    if (directory < 0 || directory > tiff.limit() - Short.BYTES) {
      return UNSTATED;
    }
    int entries = Short.toUnsignedInt(tiff.getShort(directory));
    int at = directory + Short.BYTES;
    for (; entries > 0 && at <= tiff.limit() - ENTRY_BYTES; entries--, at += ENTRY_BYTES) {
      if (tiff.getShort(at) == TAG) {
        return tiff.getShort(at + 2) == TYPE_LONG ? tiff.getInt(at + 8) : tiff.getShort(at + 8);
      }
    }
    return UNSTATED;
  }

  static int inXmp(byte[] file, int start, int length) {
    Matcher found = IN_XMP.matcher(new String(file, start, length, StandardCharsets.ISO_8859_1));
    return found.find() ? Integer.parseInt(found.group(1)) : UNSTATED;
  }

  /** XMP counts only where EXIF is silent. */
  static int of(int exif, int xmp) {
    return exif == UNSTATED ? xmp : exif;
  }

  static HeapTensor upright(HeapTensor image, int orientation) {
    if (orientation < 2 || orientation > 8) {
      return image;
    }
    Shape stored = image.type().shape();
    int pixelBytes = stored.length(2) * image.type().dtype().bytes();
    int rowBytes = stored.length(1) * pixelBytes;
    boolean fromRight = Set.of(2, 3, 7, 8).contains(orientation);
    boolean fromBottom = Set.of(3, 4, 6, 7).contains(orientation);
    boolean transposed = orientation >= 5;
    int first =
        (fromRight ? rowBytes - pixelBytes : 0) + (fromBottom ? image.data().length - rowBytes : 0);
    int across = fromRight ? -pixelBytes : pixelBytes;
    int down = fromBottom ? -rowBytes : rowBytes;
    int height = stored.length(transposed ? 1 : 0);
    int width = stored.length(transposed ? 0 : 1);
    byte[] source = image.data();
    byte[] target = new byte[source.length];
    for (int row = 0, to = 0; row < height; row++) {
      int from = first + row * (transposed ? across : down);
      for (int column = 0; column < width; column++, from += transposed ? down : across) {
        for (int offset = 0; offset < pixelBytes; offset++) {
          target[to++] = source[from + offset];
        }
      }
    }
    Shape shape = Shape.of(height, width, stored.length(2));
    return new HeapTensor(new TensorType(image.type().dtype(), shape), target);
  }
}
