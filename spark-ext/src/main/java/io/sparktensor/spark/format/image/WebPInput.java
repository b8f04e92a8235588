package io.sparktensor.spark.format.image;

import java.util.Arrays;
import javax.imageio.stream.ImageInputStreamImpl;

/**
 * A WebP file whose end the reader cannot overlook. Its bit reader looks eight bytes ahead and
 * swallows the end of a stream, after which damaged data can keep it busy for ever.
 */
final class WebPInput extends ImageInputStreamImpl {
  private static final int LOOK_AHEAD_BYTES = 16;

  private final byte[] padded;

  WebPInput(byte[] file) {
    this.padded = Arrays.copyOf(file, file.length + LOOK_AHEAD_BYTES);
  }

  @Override
  public int read() {
    return padded[advance(1)] & 255;
  }

  @Override
  public int read(byte[] target, int offset, int length) {
    System.arraycopy(padded, advance(length), target, offset, length);
    return length;
  }

  private int advance(int length) {
    if (streamPos + length > padded.length) {
      throw ImageFormat.WEBP.cutShort();
    }
    bitOffset = 0;
    streamPos += length;
    return (int) streamPos - length;
  }
}
