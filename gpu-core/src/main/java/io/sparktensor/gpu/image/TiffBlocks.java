package io.sparktensor.gpu.image;

import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_JPEG_TABLES;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_PREDICTOR;
import static io.sparktensor.gpu.image.ImageFormat.TIFF;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Reads a page's samples a block at a time. A block is a strip or a tile, or some rows of a large
 * one that is not compressed. Not thread-safe.
 */
public final class TiffBlocks {
  /** Tiles may share their bytes, but not so that reading them costs more than the job is worth. */
  private static final int MAX_READS_OF_A_BYTE = 16;

  /** A compressed image may be padded to whole blocks, and reach far below the last row. */
  private static final long MAX_PADDING_COLUMNS = 16;

  private static final long MAX_PADDING_ROWS = 4096;

  private final ByteSource file;
  private final TiffPage page;
  private final ImageLimits limits;
  private final TiffCompression compression;
  private final TensorType type;
  private final int blockHeight;
  private final int rowBytes;
  private final long tilesAcross;
  private final long[] starts;
  private final long[] lengths;
  private final TiffRows layout;
  private final byte[] jpegTables;

  /** The sample that fills the tiles which a sparse file leaves out. */
  private final byte[] absent;

  private byte[] compressed = new byte[0];
  private byte[] plain = new byte[0];

  /** Borrows {@code file}, and reads it as GDAL does, which reverses samples of three bytes. */
  public TiffBlocks(ByteSource file, TiffPage page) throws IOException {
    this(file, page, ImageLimits.DEFAULT, /* isReversed= */ page.bits == 24);
  }

  TiffBlocks(ByteSource file, TiffPage page, ImageLimits limits, boolean isReversed)
      throws IOException {
    this.file = file;
    this.page = page;
    this.limits = limits;
    this.compression = page.compression();
    this.type = blockType(page);
    this.blockHeight = type.shape().length(0);
    this.rowBytes = type.bytes() / blockHeight;
    this.tilesAcross = (page.width - 1) / page.tileWidth + 1;
    this.starts = page.starts();
    this.lengths = page.lengths();
    this.jpegTables = page.tags.bytes(TAG_JPEG_TABLES);
    this.absent = new byte[type.dtype().bytes()];
    Bytes.putLittleEndian(absent, 0, absent.length, page.noData().orElse(0));
    // As in libtiff, the tag means nothing where no bytes are compressed.
    boolean predicts = compression != TiffCompression.NONE && !compression.holdsImages();
    this.layout =
        new TiffRows(
            rowBytes / absent.length,
            type.shape().length(2),
            page.bits,
            absent.length,
            page.tags.order().equals(ByteOrder.BIG_ENDIAN) != isReversed,
            predicts
                ? page.tags.number(TAG_PREDICTOR, TiffRows.NO_PREDICTOR)
                : TiffRows.NO_PREDICTOR);
    long inPlane = tilesAcross * ((page.height - 1) / page.tileHeight + 1);
    if (tilesInPlane() < inPlane) {
      throw TIFF.damaged(
          "%s x %s pixels need %s strips or tiles, but it has %s"
              .formatted(page.width, page.height, inPlane * page.planes, starts.length));
    }
  }

  private static TensorType blockType(TiffPage page) {
    List<Long> shape = page.blockShape();
    int sampleBytes = page.dtype().bytes();
    if ((double) shape.get(0) * shape.get(1) * shape.get(2) * sampleBytes > TensorType.MAX_BYTES) {
      throw TIFF.unsupported("strips or tiles of shape %s, which pass 2 GiB,".formatted(shape));
    }
    return new TensorType(page.dtype(), Shape.ofLongs(shape.get(0), shape.get(1), shape.get(2)));
  }

  /** Returns the dtype and the shape of every block, also of those that reach past an edge. */
  public TensorType type() {
    return type;
  }

  private int tilesInPlane() {
    return starts.length / page.planes;
  }

  /**
   * Returns where each plane starts, if each is a plain row-major array that the file holds whole.
   */
  public long @Nullable [] plainPlanes() {
    boolean isPlain =
        compression == TiffCompression.NONE
            && page.tileWidth == page.width
            && page.bits == absent.length * Byte.SIZE
            && !page.lowestBitFirst;
    long[] planes = new long[page.planes];
    for (int plane = 0; isPlain && plane < planes.length; plane++) {
      int index = plane * tilesInPlane();
      planes[plane] = starts[index];
      isPlain = planes[plane] > 0 && page.height * rowBytes <= file.size() - planes[plane];
      for (long top = 0; isPlain && top < page.height; top += page.tileHeight, index++) {
        isPlain = starts[index] == planes[plane] + top * rowBytes && !isAbsent(index);
      }
    }
    return isPlain ? planes : null;
  }

  /** Puts the whole page together. {@code whole} is its type, which is within the limits. */
  HeapTensor readAll(TensorType whole) throws IOException {
    checkAll(whole);
    byte[] data = new byte[whole.bytes()];
    byte[] block = new byte[type.bytes()];
    for (int plane = 0; plane < page.planes; plane++) {
      for (int top = 0; top < page.height; top += blockHeight) {
        for (int left = 0; left < page.width; left += (int) page.tileWidth) {
          read(top, left, plane, block);
          place(block, top, left, plane, data);
        }
      }
    }
    return new HeapTensor(whole, data);
  }

  private void checkAll(TensorType whole) {
    double total = 0;
    for (int index = 0; index < tilesInPlane() * page.planes; index++) {
      long top = index % tilesInPlane() / tilesAcross * page.tileHeight;
      if (top < page.height && !isAbsent(index)) {
        total += (double) length(index, Math.min(page.tileHeight, page.height - top));
      }
    }
    double padded = (double) Math.max(page.width, page.tileWidth) * whole.bytes() / page.width;
    if (total > MAX_READS_OF_A_BYTE * (file.size() + padded)) {
      throw TIFF.damaged("its strips or tiles overlap");
    }
  }

  private void place(byte[] block, int top, int left, int plane, byte[] data) {
    int columns = columns(left);
    int runBytes = type.shape().length(2) * absent.length;
    int pixelBytes = page.planes * runBytes;
    for (int row = 0; row < rows(top); row++) {
      int from = row * rowBytes;
      int to = ((top + row) * (int) page.width + left) * pixelBytes + plane * runBytes;
      if (page.planes == 1) {
        System.arraycopy(block, from, data, to, columns * pixelBytes);
        continue;
      }
      for (int column = 0; column < columns; column++, to += pixelBytes) {
        for (int offset = 0; offset < runBytes; offset++) {
          data[to + offset] = block[from++];
        }
      }
    }
  }

  private int rows(long top) {
    return (int) Math.min(blockHeight, page.height - top);
  }

  private int columns(long left) {
    return (int) Math.min(page.tileWidth, page.width - left);
  }

  /**
   * Reads the block whose first pixel is given, little-endian. What lies past the page's edge may
   * be left as it was.
   */
  public void read(long top, long left, int plane, byte[] target) throws IOException {
    int index =
        plane * tilesInPlane()
            + (int) (top / page.tileHeight * tilesAcross + left / page.tileWidth);
    int rows = rows(top);
    if (isAbsent(index)) {
      for (int at = 0; at < rows * rowBytes; at++) {
        target[at] = absent[at & (absent.length - 1)];
      }
      return;
    }
    long skipped = top % page.tileHeight;
    long length = length(index, skipped + rows);
    int plainBytes = rows * layout.storedBytes();
    if (!layout.unpacksInPlace() && plain.length < plainBytes) {
      plain = new byte[plainBytes];
    }
    byte[] stored = layout.unpacksInPlace() ? target : plain;
    if (compression == TiffCompression.NONE) {
      fetch(starts[index] + length - plainBytes, stored, plainBytes);
      layout.unpack(stored, rows, target);
      return;
    }
    if (compressed.length < length) {
      if (length > TensorType.MAX_BYTES) {
        throw TIFF.unsupported("a strip or tile of %s bytes".formatted(length));
      }
      UnsupportedImage.unless(() -> Heap.require(length, "a compressed strip or tile"), "");
      compressed = new byte[(int) length];
    }
    fetch(starts[index], compressed, (int) length);
    try {
      if (compression.holdsImages()) {
        crop(decodeImage(Arrays.copyOf(compressed, (int) length)), rows, columns(left), target);
      } else {
        compression.decompress(compressed, (int) length, stored, plainBytes);
        layout.unpack(stored, rows, target);
      }
    } catch (TensorException e) {
      throw e;
    } catch (IOException | RuntimeException e) {
      throw TIFF.damaged(e);
    }
  }

  private void fetch(long position, byte[] target, int length) throws IOException {
    file.read(position, ByteBuffer.wrap(target, 0, length));
    if (page.lowestBitFirst && !compression.holdsImages()) {
      for (int at = 0; at < length; at++) {
        target[at] = (byte) (Integer.reverse(target[at]) >>> 24);
      }
    }
  }

  /** Some writers give no length for a lone strip, which is not to leave it out. */
  private boolean isAbsent(int index) {
    boolean empty = index < lengths.length && lengths[index] == 0;
    if (starts[index] == 0 && !empty) {
      throw TIFF.damaged("strip or tile " + index + " starts in the header");
    }
    return empty && (starts[index] == 0 || starts.length > 1);
  }

  /** Returns how many of a tile's bytes hold its first rows, and checks that the file has them. */
  private long length(int index, long rows) {
    long length;
    if (compression == TiffCompression.NONE) {
      length = rows * layout.storedBytes();
    } else if (index < lengths.length && lengths[index] != 0) {
      length = lengths[index];
    } else {
      boolean followed = index + 1 < starts.length && starts[index + 1] > starts[index];
      length = (followed ? starts[index + 1] : file.size()) - starts[index];
    }
    if (starts[index] < 0 || length < 0 || length > file.size() - starts[index]) {
      throw TIFF.cutShort();
    }
    return length;
  }

  private HeapTensor decodeImage(byte[] stored) throws IOException {
    if (page.bits != Byte.SIZE) {
      throw TIFF.unsupported(compression + " compression of " + page.bits + " bits");
    }
    long padded = (page.tileWidth + MAX_PADDING_COLUMNS) * (page.tileHeight + MAX_PADDING_ROWS);
    ImageLimits ofTile = new ImageLimits(Math.min(padded, limits.maxPixels()), limits.heapBytes());
    if (compression == TiffCompression.WEBP) {
      // An opaque tile is stored without its alpha.
      return Modes.convert(
          WebP.read(stored, ofTile), type.shape().length(2) == 4 ? ImageMode.RGBA : ImageMode.RGB);
    }
    return Jpeg.readTile(withTables(stored), ofTile, page.photometric == Tiff.YCBCR);
  }

  /** The tables that the tiles share are a JPEG of their own, whose end gives way to the tile. */
  private byte[] withTables(byte[] tile) {
    if (jpegTables.length < 4) {
      return tile;
    }
    return ByteBuffer.allocate(jpegTables.length + tile.length - 4)
        .put(jpegTables, 0, jpegTables.length - 2)
        .put(tile, 2, tile.length - 2)
        .array();
  }

  private void crop(HeapTensor image, int rows, int columns, byte[] target) {
    Shape shape = image.type().shape();
    int bands = type.shape().length(2);
    if (shape.length(0) < rows || shape.length(1) < columns || shape.length(2) != bands) {
      throw TIFF.damaged("a strip or tile holds %s, not %s".formatted(image.type(), type));
    }
    for (int row = 0; row < rows; row++) {
      int from = row * shape.length(1) * bands;
      System.arraycopy(image.data(), from, target, row * rowBytes, columns * bands);
    }
  }
}
