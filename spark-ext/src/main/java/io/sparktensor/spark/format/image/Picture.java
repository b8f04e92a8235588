package io.sparktensor.spark.format.image;

import io.sparktensor.spark.format.HeapTensor;

/**
 * An image's samples as its file means them, and what is needed to show them.
 *
 * @param samples of height, width and bands
 * @param palette an ARGB colour for each index, if the colours are {@link Colors#PALETTE}
 * @param transparent the bytes of the one pixel value that stands for no colour, or none
 * @param orientation as EXIF numbers it
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record Picture(
    HeapTensor samples, Colors colors, int[] palette, byte[] transparent, int orientation) {

  /** What the leading bands mean. */
  enum Colors {
    GREY,
    GREY_ALPHA,
    RGB,
    RGBA,
    /** RGB that was multiplied by the alpha that follows it. */
    PREMULTIPLIED,
    CMYK,
    PALETTE,
    /** Measurements, or a colour space that is not converted. */
    OTHER
  }

  Picture(HeapTensor samples, Colors colors, int orientation) {
    this(samples, colors, new int[0], new byte[0], orientation);
  }

  static Picture indexed(HeapTensor indices, int[] palette, int orientation) {
    return new Picture(indices, Colors.PALETTE, palette, new byte[0], orientation);
  }

  static int argb(int alpha, int red, int green, int blue) {
    return alpha << 24 | red << 16 | green << 8 | blue;
  }
}
