package io.sparktensor.gpu.image;

import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_COLOR_MAP;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_EXTRA_SAMPLES;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_HEIGTH;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_WIDTH;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_XMP;
import static io.sparktensor.gpu.image.ImageFormat.TIFF;

import io.sparktensor.gpu.bytes.HeapSource;
import io.sparktensor.gpu.image.DecodedImage.Colors;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** Reads the first page of a TIFF, and says what its samples mean. */
final class Tiff {
  static final int WHITE_IS_ZERO = 0;
  static final int BLACK_IS_ZERO = 1;
  static final int RGB = 2;
  static final int PALETTE = 3;
  static final int YCBCR = 6;
  static final int UNSIGNED = 1;
  static final int SIGNED = 2;
  static final int FLOAT = 3;
  static final int UNCOMPRESSED = 1;
  static final int STRAIGHT_ALPHA = 2;
  static final String USE_TILE =
      "; option tile, such as 512,512, reads a TIFF of any size and bands in pieces";

  private static final int INKS = 5;
  private static final int PREMULTIPLIED_ALPHA = 1;

  private final byte[] file;
  private final TiffPage page;
  private final TiffTags tags;
  private final int bands;
  private final int bits;
  private final int photometric;

  private Tiff(byte[] file, TiffPage page) {
    this.file = file;
    this.page = page;
    this.tags = page.tags;
    this.bands = page.bands;
    this.bits = page.bits;
    this.photometric = page.photometric;
  }

  static DecodedImage read(byte[] file, ImageLimits limits) throws IOException {
    return new Tiff(file, new TiffPage(TiffTags.read(new HeapSource(file)))).decode(limits);
  }

  private DecodedImage decode(ImageLimits limits) throws IOException {
    if (page.needsImageIo()) {
      return picture(
          TiffImageIo.read(file, page, checkedType(page, limits, ""), 0), /* isStretched= */ true);
    }
    TensorType type = checkedType(page, limits, USE_TILE);
    // Tiles are decoded in their whole width, though they stick out of the image.
    limits.check(page.tileWidth, page.height, (long) bands * type.dtype().bytes());
    HeapTensor samples =
        new TiffBlocks(new HeapSource(file), page, limits, /* isReversed= */ false).readAll(type);
    return picture(
        type.dtype() == DType.FLOAT16 ? toFloat32(samples) : samples, /* isStretched= */ false);
  }

  static TensorType checkedType(TiffPage page, ImageLimits limits, String wayOut)
      throws IOException {
    DType dtype = page.dtype();
    long pixelBytes = (long) page.bands * (dtype == DType.FLOAT16 ? Float.BYTES : dtype.bytes());
    TensorType type;
    try {
      limits.check(page.width, page.height, pixelBytes);
      type = new TensorType(dtype, Shape.ofLongs(page.height, page.width, page.bands));
    } catch (TensorException e) {
      throw UnsupportedImage.of(e.getMessage() + wayOut);
    }
    limits.check(
        page.tags.number(TAG_TILE_WIDTH, 1), page.tags.number(TAG_TILE_HEIGTH, 1), pixelBytes);
    return type;
  }

  private static HeapTensor toFloat32(HeapTensor halves) {
    TensorType type = new TensorType(DType.FLOAT32, halves.type().shape());
    ByteBuffer narrow = ByteBuffer.wrap(halves.data()).order(ByteOrder.LITTLE_ENDIAN);
    ByteBuffer wide = ByteBuffer.allocate(type.bytes()).order(ByteOrder.LITTLE_ENDIAN);
    while (narrow.hasRemaining()) {
      wide.putFloat(Elements.halfToFloat(narrow.getChar()));
    }
    return new HeapTensor(type, wide.array());
  }

  /** {@code isStretched} tells whether samples of fewer than 8 bits already reach 255. */
  private DecodedImage picture(HeapTensor stored, boolean isStretched) throws IOException {
    byte[] xmp = tags.bytes(TAG_XMP);
    int orientation =
        Orientation.of(
            (int) tags.number(Orientation.TAG, Orientation.UNSTATED),
            Orientation.inXmp(xmp, 0, xmp.length));
    if (photometric == PALETTE) {
      Colors colors = hasAlphaAfter(1) ? Colors.PALETTE_ALPHA : Colors.PALETTE;
      return new DecodedImage(stored, colors, orientation).withPalette(colorTable());
    }
    DType dtype = stored.type().dtype();
    Colors colors = colors();
    if (!dtype.isUnsignedInteger() && dtype != DType.BOOL) {
      return new DecodedImage(stored, colors, orientation);
    }
    int white = bits > Short.SIZE || (isStretched && dtype == DType.UINT8) ? 255 : (1 << bits) - 1;
    HeapTensor samples = stored;
    // Pillow stretches these two depths. It reads no others, which so keep their values.
    if (bits == 2 || bits == 4) {
      samples = Modes.stretched(stored, white);
      white = 255;
    }
    // Nor does Pillow invert deeper samples.
    if (photometric == WHITE_IS_ZERO && bits <= Byte.SIZE && colors != Colors.OTHER) {
      byte[] data = samples.data();
      for (int at = 0; at < data.length; at += bands) {
        data[at] = (byte) (data[at] ^ white);
      }
    }
    return new DecodedImage(samples, colors, orientation).withWhite(white);
  }

  private Colors colors() throws IOException {
    if (photometric == WHITE_IS_ZERO || photometric == BLACK_IS_ZERO) {
      return bands == 1
          ? Colors.GREY
          : bands == 2 && hasAlphaAfter(1) ? Colors.GREY_ALPHA : Colors.OTHER;
    }
    if ((photometric == RGB || photometric == YCBCR) && bands >= 3) {
      if (bands > 3 && tags.number(TAG_EXTRA_SAMPLES, STRAIGHT_ALPHA) == PREMULTIPLIED_ALPHA) {
        return Colors.PREMULTIPLIED;
      }
      return hasAlphaAfter(3) ? Colors.RGBA : Colors.RGB;
    }
    if (photometric == YCBCR && bands == 1) {
      return Colors.GREY;
    }
    return photometric == INKS && bands >= 4 ? Colors.CMYK : Colors.OTHER;
  }

  private boolean hasAlphaAfter(int colorBands) throws IOException {
    return bands > colorBands && tags.number(TAG_EXTRA_SAMPLES, STRAIGHT_ALPHA) == STRAIGHT_ALPHA;
  }

  /** The map holds all reds, then all greens, then all blues, in 16 bits. */
  private int[] colorTable() throws IOException {
    int[] map =
        LongStream.of(tags.numbers(TAG_COLOR_MAP, 3 << Short.SIZE))
            .mapToInt(c -> (int) (c >> 8) & 255)
            .toArray();
    int size = map.length / 3;
    if (size == 0) {
      throw TIFF.damaged("its palette is missing");
    }
    return IntStream.range(0, size)
        .map(index -> DecodedImage.argb(255, map[index], map[size + index], map[2 * size + index]))
        .toArray();
  }
}
