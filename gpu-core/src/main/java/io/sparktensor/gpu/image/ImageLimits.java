package io.sparktensor.gpu.image;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;

/** What is refused from its header alone, before memory is taken for it. */
record ImageLimits(long maxPixels, long heapBytes) {
  /** Pillow refuses the same images as decompression bombs. */
  static final long MAX_PIXELS = 178_956_970;

  static final ImageLimits DEFAULT = new ImageLimits(MAX_PIXELS, Runtime.getRuntime().maxMemory());

  /** The reader's raster, the converted pixels and the upright ones. */
  private static final int COPIES = 3;

  static void checkFile(long bytes) {
    long limit = Math.min(TensorType.MAX_BYTES, DEFAULT.heapBytes / 4);
    if (bytes > limit) {
      throw new TensorException(
          "an image file of %s bytes is past the limit of %s, which is 2 GiB or a quarter of the heap"
              .formatted(bytes, limit));
    }
  }

  /** {@code pixelBytes} is what the reader holds for each pixel. */
  void check(long width, long height, long pixelBytes) {
    if (width <= 0 || height <= 0) {
      throw new TensorException("the header declares %s x %s pixels".formatted(width, height));
    }
    if (width > maxPixels / height) {
      throw new TensorException(
          "an image of %s x %s pixels is past the limit of %s pixels"
              .formatted(width, height, maxPixels));
    }
    double needed = (double) width * height * Math.max(pixelBytes, 4) * COPIES;
    if (needed > heapBytes) {
      throw new TensorException(
          "an image of %s x %s pixels needs %s MiB to decode, but the heap has %s MiB; raise spark.executor.memory"
              .formatted(width, height, (long) needed >> 20, heapBytes >> 20));
    }
  }
}
