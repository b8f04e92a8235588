package io.sparktensor.gpu.image;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.HeapTensor;

/**
 * An image's samples as its file means them, and what is needed to show them.
 *
 * @param samples of height, width and bands
 * @param white the sample of full intensity, if the samples are intensities in uint8 or uint16
 * @param palette an ARGB colour for each index, if the first band holds indices
 * @param transparent the bytes of the one pixel value that stands for no colour, or none
 * @param orientation as EXIF numbers it
 */
@SuppressWarnings("ArrayRecordComponent") // Never compared.
record DecodedImage(
    HeapTensor samples,
    Colors colors,
    int white,
    int[] palette,
    byte[] transparent,
    int orientation) {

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
    PALETTE_ALPHA,
    /** Measurements, or a colour space that is not converted. */
    OTHER
  }

  DecodedImage(HeapTensor samples, Colors colors, int orientation) {
    this(
        samples,
        colors,
        samples.type().dtype() == DType.UINT16 ? 0xffff : 0xff,
        new int[0],
        new byte[0],
        orientation);
  }

  static DecodedImage indexed(HeapTensor indices, int[] palette, int orientation) {
    return new DecodedImage(indices, Colors.PALETTE, orientation).withPalette(palette);
  }

  DecodedImage withWhite(int white) {
    return new DecodedImage(samples, colors, white, palette, transparent, orientation);
  }

  DecodedImage withPalette(int[] palette) {
    return new DecodedImage(samples, colors, white, palette, transparent, orientation);
  }

  DecodedImage withTransparent(byte[] transparent) {
    return new DecodedImage(samples, colors, white, palette, transparent, orientation);
  }

  boolean isIndexed() {
    return colors == Colors.PALETTE || colors == Colors.PALETTE_ALPHA;
  }

  /** Tells whether this is one band of values that uint8 cannot hold, such as depths or heights. */
  boolean isMeasurement() {
    DType dtype = samples.type().dtype();
    return colors == Colors.GREY && dtype != DType.UINT8 && dtype != DType.BOOL;
  }

  static int argb(int alpha, int red, int green, int blue) {
    return alpha << 24 | red << 16 | green << 8 | blue;
  }
}
