package io.sparktensor.gpu.image;

import static io.sparktensor.gpu.image.ImageFormat.GIF;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.util.Arrays;
import java.util.stream.IntStream;

/**
 * Reads the first frame of a GIF, in its place on the canvas. The JDK's reader is not used, since
 * it makes up the pixels that a file lacks.
 */
final class Gif {
  private static final int SIGNATURE_BYTES = 6;
  private static final int EXTENSION = '!';
  private static final int FRAME = ',';
  private static final int TRAILER = ';';
  private static final int GRAPHIC_CONTROL = 0xf9;
  private static final int HAS_PALETTE = 0x80;
  private static final int INTERLACED = 0x40;
  private static final int MAX_SYMBOL_BITS = 11;

  /** The first row and the step of each pass. */
  private static final int[][] ONE_PASS = {{0, 1}};

  private static final int[][] FOUR_PASSES = {{0, 8}, {4, 8}, {2, 4}, {1, 2}};

  private final byte[] file;
  private int at = SIGNATURE_BYTES;
  private int[] palette = {};
  private int transparent = -1;

  private Gif(byte[] file) {
    this.file = file;
  }

  static DecodedImage read(byte[] file, ImageLimits limits) throws IOException {
    return new Gif(file).decode(limits);
  }

  private DecodedImage decode(ImageLimits limits) throws IOException {
    int canvasWidth = twoBytes();
    int canvasHeight = twoBytes();
    int canvasFlags = unsigned();
    twoBytes(); // the background and the aspect ratio, which Pillow does not use either
    readPalette(canvasFlags);
    skipToFrame();
    int left = twoBytes();
    int top = twoBytes();
    int width = twoBytes();
    int height = twoBytes();
    int flags = unsigned();
    readPalette(flags);
    // As in Pillow, a frame that sticks out enlarges the canvas.
    canvasWidth = Math.max(canvasWidth, left + width);
    canvasHeight = Math.max(canvasHeight, top + height);
    limits.check(width, height, 1);
    limits.check(canvasWidth, canvasHeight, 1);
    byte[] frame = indices(width * height);
    TensorType type = new TensorType(DType.UINT8, Shape.of(canvasHeight, canvasWidth, 1));
    byte[] canvas = new byte[type.bytes()];
    Arrays.fill(canvas, (byte) Math.max(transparent, 0));
    int from = 0;
    for (int[] pass : (flags & INTERLACED) == 0 ? ONE_PASS : FOUR_PASSES) {
      for (int row = pass[0]; row < height; row += pass[1], from += width) {
        System.arraycopy(frame, from, canvas, (top + row) * canvasWidth + left, width);
      }
    }
    return DecodedImage.indexed(new HeapTensor(type, canvas), colorTable(), Orientation.UNSTATED);
  }

  private void readPalette(int flags) {
    if ((flags & HAS_PALETTE) != 0) {
      palette = new int[2 << (flags & 7)];
      for (int index = 0; index < palette.length; index++) {
        palette[index] = DecodedImage.argb(255, unsigned(), unsigned(), unsigned());
      }
    }
  }

  /** Stray bytes between the blocks are passed over. */
  private void skipToFrame() {
    for (int kind = unsigned(); kind != FRAME; kind = unsigned()) {
      if (kind == TRAILER) {
        throw GIF.damaged("it holds no pixels");
      }
      if (kind == EXTENSION) {
        int label = unsigned();
        byte[] content = blocks();
        if (label == GRAPHIC_CONTROL && content.length >= 4 && (content[0] & 1) != 0) {
          transparent = content[3] & 255;
        }
      }
    }
  }

  private byte[] indices(int pixels) throws IOException {
    int symbolBits = unsigned();
    if (symbolBits < 1 || symbolBits > MAX_SYMBOL_BITS) {
      throw GIF.damaged("it declares indices of " + symbolBits + " bits");
    }
    byte[] indices = new byte[pixels];
    int decoded = new Lzw().decodeGif(blocks(), symbolBits, indices);
    if (decoded < pixels) {
      throw at == file.length
          ? GIF.cutShort()
          : GIF.damaged("its first frame has %s of its %s pixels".formatted(decoded, pixels));
    }
    return indices;
  }

  /** Joins blocks, each after its length, up to an empty one or the end of the file. */
  private byte[] blocks() {
    ByteArrayOutputStream joined = new ByteArrayOutputStream();
    while (at < file.length) {
      int declared = unsigned();
      if (declared == 0) {
        break;
      }
      int length = Math.min(declared, file.length - at);
      joined.write(file, at, length);
      at += length;
    }
    return joined.toByteArray();
  }

  /** An index past the palette is black, unless the indices are plainly levels of grey. */
  private int[] colorTable() {
    boolean isGrey = IntStream.range(0, palette.length).allMatch(i -> palette[i] == grey(i));
    int[] table = new int[256];
    Arrays.setAll(table, i -> i < palette.length ? palette[i] : grey(isGrey ? i : 0));
    if (transparent >= 0) {
      table[transparent] &= 0xffffff;
    }
    return table;
  }

  private static int grey(int level) {
    return DecodedImage.argb(255, level, level, level);
  }

  private int unsigned() {
    if (at == file.length) {
      throw GIF.cutShort();
    }
    return file[at++] & 255;
  }

  private int twoBytes() {
    return unsigned() | unsigned() << 8;
  }
}
