package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.ImageFormat.WEBP;

import io.sparktensor.gpu.image.DecodedImage.Colors;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import org.jspecify.annotations.Nullable;
import org.ngengine.webp.decoder.WebPDecodeException;
import org.ngengine.webp.decoder.WebPDecoder;

/**
 * Reads a WebP image, or the first frame of an animation. The decoder takes only still images and
 * believes their sizes, so it is shown the one frame, once that is checked.
 */
final class WebP {
  private static final int FIRST_CHUNK = 12;
  private static final int CHUNK_HEADER_BYTES = 8;
  private static final int CANVAS_BYTES = 10;
  private static final int FRAME_HEADER_BYTES = 16;
  private static final int HAS_ALPHA = 0x10;
  private static final int RGBA_BYTES = 4;

  /** {@code start} and {@code length} are those of its content. */
  private record Chunk(String type, int start, int length) {}

  private record Size(int width, int height) {}

  private final byte[] file;
  private final ByteBuffer fields;
  private @Nullable Chunk canvas;
  private @Nullable Chunk firstFrame;
  private @Nullable Chunk alpha;
  private @Nullable Chunk pixels;
  private int exifOrientation;
  private int xmpOrientation;

  private WebP(byte[] file) {
    this.file = file;
    this.fields = ByteBuffer.wrap(file).order(ByteOrder.LITTLE_ENDIAN);
  }

  static DecodedImage read(byte[] file, ImageLimits limits) throws IOException {
    WebP webP = new WebP(file);
    long end = CHUNK_HEADER_BYTES + Integer.toUnsignedLong(webP.fields.getInt(4));
    if (end > file.length) {
      throw WEBP.cutShort();
    }
    webP.readChunks(FIRST_CHUNK, (int) end);
    return webP.decode(limits);
  }

  private void readChunks(int first, int end) {
    int at = first;
    while (at <= end - CHUNK_HEADER_BYTES) {
      int start = at + CHUNK_HEADER_BYTES;
      int length = fields.getInt(at + 4);
      if (length < 0 || length > end - start) {
        throw WEBP.cutShort();
      }
      readChunk(new Chunk(Bytes.text(file, at, 4), start, length));
      at = start + length + (length & 1);
    }
  }

  private void readChunk(Chunk chunk) {
    switch (chunk.type()) {
      case "VP8X" -> canvas = atLeast(CANVAS_BYTES, chunk);
      case "VP8 " -> pixels = pixels == null ? atLeast(10, chunk) : pixels;
      case "VP8L" -> pixels = pixels == null ? atLeast(5, chunk) : pixels;
      case "ALPH" -> alpha = chunk;
      case "ANMF" -> {
        if (firstFrame == null) {
          firstFrame = atLeast(FRAME_HEADER_BYTES, chunk);
          readChunks(chunk.start() + FRAME_HEADER_BYTES, chunk.start() + chunk.length());
        }
      }
      case "EXIF" -> exifOrientation = Orientation.inExif(file, chunk.start(), chunk.length());
      case "XMP " -> xmpOrientation = Orientation.inXmp(file, chunk.start(), chunk.length());
      default -> {}
    }
  }

  private static Chunk atLeast(int bytes, Chunk chunk) {
    if (chunk.length() < bytes) {
      throw WEBP.damaged("chunk %s has %s bytes".formatted(chunk.type().strip(), chunk.length()));
    }
    return chunk;
  }

  private DecodedImage decode(ImageLimits limits) throws IOException {
    Chunk coded = pixels;
    if (coded == null) {
      throw WEBP.damaged("it holds no pixels");
    }
    Size frame = sizeOf(coded);
    Size whole =
        canvas == null
            ? frame
            : new Size(threeBytes(canvas.start() + 4) + 1, threeBytes(canvas.start() + 7) + 1);
    int left = firstFrame == null ? 0 : 2 * threeBytes(firstFrame.start());
    int top = firstFrame == null ? 0 : 2 * threeBytes(firstFrame.start() + 3);
    boolean inside =
        left + frame.width() <= whole.width() && top + frame.height() <= whole.height();
    if (firstFrame == null ? !frame.equals(whole) : !inside) {
      throw WEBP.damaged(
          "a frame of %s x %s pixels does not fit its canvas of %s x %s"
              .formatted(frame.width(), frame.height(), whole.width(), whole.height()));
    }
    limits.check(whole.width(), whole.height(), RGBA_BYTES);
    byte[] rgba;
    try {
      rgba = WebPDecoder.decode(stillImage(coded, frame)).rgba.array();
    } catch (WebPDecodeException e) {
      throw new IOException(e);
    }
    int bands = hasAlpha(coded) ? 4 : 3;
    TensorType type = new TensorType(DType.UINT8, Shape.of(whole.height(), whole.width(), bands));
    // What the frame leaves uncovered is transparent black, as in libwebp.
    byte[] data = new byte[type.bytes()];
    for (int row = 0, from = 0; row < frame.height(); row++) {
      int to = ((top + row) * whole.width() + left) * bands;
      for (int column = 0; column < frame.width(); column++, from += RGBA_BYTES) {
        for (int band = 0; band < bands; band++) {
          data[to++] = rgba[from + band];
        }
      }
    }
    return new DecodedImage(
        new HeapTensor(type, data),
        bands == 4 ? Colors.RGBA : Colors.RGB,
        Orientation.of(exifOrientation, xmpOrientation));
  }

  private static boolean isLossless(Chunk coded) {
    return coded.type().equals("VP8L");
  }

  private Size sizeOf(Chunk coded) {
    if (isLossless(coded)) {
      int header = fields.getInt(coded.start() + 1);
      return new Size((header & 0x3fff) + 1, ((header >> 14) & 0x3fff) + 1);
    }
    return new Size(
        fields.getShort(coded.start() + 6) & 0x3fff, fields.getShort(coded.start() + 8) & 0x3fff);
  }

  /** A lossless still image says so itself; of the others, the canvas does. */
  private boolean hasAlpha(Chunk coded) {
    if (isLossless(coded) && firstFrame == null) {
      return (file[coded.start() + 4] & HAS_ALPHA) != 0;
    }
    return canvas != null && (file[canvas.start()] & HAS_ALPHA) != 0;
  }

  private byte[] stillImage(Chunk coded, Size size) {
    int most = FIRST_CHUNK + 3 * (CHUNK_HEADER_BYTES + 1) + CANVAS_BYTES + coded.length();
    ByteBuffer still =
        ByteBuffer.allocate(most + (alpha == null ? 0 : alpha.length()))
            .order(ByteOrder.LITTLE_ENDIAN);
    still.put(ascii("RIFF")).putInt(0).put(ascii("WEBPVP8X")).putInt(CANVAS_BYTES);
    still.putInt(alpha == null ? 0 : HAS_ALPHA);
    still.putShort((short) (size.width() - 1)).put((byte) 0);
    still.putShort((short) (size.height() - 1)).put((byte) 0);
    if (alpha != null) {
      append(alpha, still);
    }
    append(coded, still);
    return still.putInt(4, still.position() - CHUNK_HEADER_BYTES).array();
  }

  private void append(Chunk chunk, ByteBuffer still) {
    still.put(file, chunk.start() - CHUNK_HEADER_BYTES, CHUNK_HEADER_BYTES + chunk.length());
    still.position(still.position() + (chunk.length() & 1));
  }

  private static byte[] ascii(String tag) {
    return tag.getBytes(StandardCharsets.US_ASCII);
  }

  private int threeBytes(int at) {
    return fields.getInt(at - 1) >>> 8;
  }
}
