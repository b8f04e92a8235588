package io.sparktensor.gpu.image;

import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_FILL_ORDER;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_JPEG_TABLES;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_PREDICTOR;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_ROWS_PER_STRIP;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_HEIGTH;
import static com.twelvemonkeys.imageio.metadata.tiff.TIFF.TAG_TILE_WIDTH;
import static io.sparktensor.gpu.image.ImageFormat.TIFF;

import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;

/**
 * Puts a TIFF's samples together from its tiles. A strip counts as a tile as wide as the image. In
 * a planar file each band has tiles of its own.
 */
final class TiffTiles {
  private static final int LOWEST_BIT_FIRST = 2;

  /** Tiles may share their bytes, but not so that reading them costs more than the job is worth. */
  private static final int MAX_READS_OF_A_BYTE = 16;

  /** A compressed image may be padded to whole blocks, and reach far below the last row. */
  private static final long MAX_PADDING_COLUMNS = 16;

  private static final long MAX_PADDING_ROWS = 4096;

  private final byte[] file;
  private final TensorType type;
  private final ImageLimits limits;
  private final TiffCompression compression;
  private final int width;
  private final int height;
  private final int planes;
  private final int tileWidth;
  private final int tileHeight;
  private final int tileBands;
  private final long[] starts;
  private final long[] lengths;
  private final TiffRows layout;
  private final boolean lowestBitFirst;
  private final boolean isYcc;
  private final byte[] jpegTables;

  /** {@code type} is that of the whole image, which is within the limits. */
  TiffTiles(byte[] file, TiffTags tags, TensorType type, ImageLimits limits) {
    this.file = file;
    this.type = type;
    this.limits = limits;
    this.compression = tags.compression();
    this.height = type.shape().length(0);
    this.width = type.shape().length(1);
    this.planes = tags.isPlanar() ? type.shape().length(2) : 1;
    this.tileBands = type.shape().length(2) / planes;
    long across = tags.number(TAG_TILE_WIDTH, width);
    long down = tags.number(TAG_TILE_HEIGTH, tags.number(TAG_ROWS_PER_STRIP, height));
    // Tiles are decoded in their whole width, though they stick out of the image.
    limits.check(across, height, (long) type.shape().length(2) * type.dtype().bytes());
    this.tileWidth = (int) across;
    this.tileHeight = down < 1 || down > height ? height : (int) down;
    this.starts = tags.starts();
    this.lengths = tags.lengths();
    this.lowestBitFirst = tags.number(TAG_FILL_ORDER, 1) == LOWEST_BIT_FIRST;
    this.isYcc = tags.photometric() == Tiff.YCBCR;
    this.jpegTables = tags.bytes(TAG_JPEG_TABLES);
    // As in libtiff, the tag means nothing where no bytes are compressed.
    boolean predicts = compression != TiffCompression.NONE && !compression.holdsImages();
    this.layout =
        new TiffRows(
            tileType(tileHeight).shape().size() / tileHeight,
            tileBands,
            tags.bits(),
            type.dtype().bytes(),
            /* bigEndian= */ file[0] == 'M',
            predicts ? tags.number(TAG_PREDICTOR, TiffRows.NO_PREDICTOR) : TiffRows.NO_PREDICTOR);
  }

  private TensorType tileType(int rows) {
    return new TensorType(type.dtype(), Shape.of(rows, tileWidth, tileBands));
  }

  /** {@code absent} is the sample that fills the tiles which a sparse file leaves out. */
  HeapTensor read(byte[] absent) throws IOException {
    check();
    byte[] data = new byte[type.bytes()];
    for (int plane = 0; plane < planes; plane++) {
      int index = plane * (starts.length / planes);
      for (int top = 0; top < height; top += tileHeight) {
        for (int left = 0; left < width; left += tileWidth, index++) {
          int rows = Math.min(tileHeight, height - top);
          HeapTensor tile = isAbsent(index) ? filled(rows, absent) : decode(index, rows);
          place(tile, top, left, plane, data);
        }
      }
    }
    return new HeapTensor(type, data);
  }

  private void check() {
    long inPlane = ((width - 1L) / tileWidth + 1) * ((height - 1L) / tileHeight + 1);
    if (starts.length / planes < inPlane) {
      throw TIFF.damaged(
          "%s x %s pixels need %s strips or tiles, but it has %s"
              .formatted(width, height, inPlane * planes, starts.length));
    }
    double total = 0;
    int tilesInPlane = starts.length / planes;
    int tilesAcross = (width - 1) / tileWidth + 1;
    for (int index = 0; index < tilesInPlane * planes; index++) {
      long top = (long) (index % tilesInPlane / tilesAcross) * tileHeight;
      if (top < height && !isAbsent(index)) {
        long length = length(index, (int) Math.min(tileHeight, height - top));
        if (starts[index] < 0 || length < 0 || length > file.length - starts[index]) {
          throw TIFF.cutShort();
        }
        total += (double) length;
      }
    }
    double job = file.length + (double) Math.max(width, tileWidth) * type.bytes() / width;
    if (total > MAX_READS_OF_A_BYTE * job) {
      throw TIFF.damaged("its strips or tiles overlap");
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

  private long length(int index, int rows) {
    if (compression == TiffCompression.NONE) {
      return (long) rows * layout.storedBytes();
    }
    if (index < lengths.length && lengths[index] != 0) {
      return lengths[index];
    }
    boolean followed = index + 1 < starts.length && starts[index + 1] > starts[index];
    return (followed ? starts[index + 1] : file.length) - starts[index];
  }

  private HeapTensor filled(int rows, byte[] sample) {
    TensorType tile = tileType(rows);
    byte[] data = new byte[tile.bytes()];
    for (int at = 0; at < data.length; at++) {
      data[at] = sample[at & (sample.length - 1)];
    }
    return new HeapTensor(tile, data);
  }

  private HeapTensor decode(int index, int rows) throws IOException {
    int start = (int) starts[index];
    byte[] stored = Arrays.copyOfRange(file, start, start + (int) length(index, rows));
    if (compression.holdsImages()) {
      return decodeImage(stored);
    }
    if (lowestBitFirst) {
      for (int at = 0; at < stored.length; at++) {
        stored[at] = (byte) (Integer.reverse(stored[at]) >>> 24);
      }
    }
    byte[] plain = compression.decompress(stored, rows * layout.storedBytes());
    return new HeapTensor(tileType(rows), layout.unpack(plain));
  }

  private HeapTensor decodeImage(byte[] stored) throws IOException {
    if (layout.bits() != Byte.SIZE) {
      throw TIFF.unsupported(compression + " compression of " + layout.bits() + " bits");
    }
    long padded = (tileWidth + MAX_PADDING_COLUMNS) * (tileHeight + MAX_PADDING_ROWS);
    ImageLimits ofTile = new ImageLimits(Math.min(padded, limits.maxPixels()), limits.heapBytes());
    if (compression == TiffCompression.WEBP) {
      // An opaque tile is stored without its alpha.
      return Modes.convert(
          WebP.read(stored, ofTile), tileBands == 4 ? ImageMode.RGBA : ImageMode.RGB);
    }
    return Jpeg.readTile(withTables(stored), ofTile, isYcc);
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

  private void place(HeapTensor tile, int top, int left, int plane, byte[] data) {
    int rows = Math.min(tileHeight, height - top);
    int columns = Math.min(tileWidth, width - left);
    Shape shape = tile.type().shape();
    if (shape.length(0) < rows || shape.length(1) < columns || shape.length(2) != tileBands) {
      throw TIFF.damaged("a strip or tile holds %s, not %s".formatted(tile.type(), tileType(rows)));
    }
    byte[] samples = tile.data();
    int runBytes = tileBands * type.dtype().bytes();
    int pixelBytes = planes * runBytes;
    for (int row = 0; row < rows; row++) {
      int from = row * shape.length(1) * runBytes;
      int to = ((top + row) * width + left) * pixelBytes + plane * runBytes;
      if (planes == 1) {
        System.arraycopy(samples, from, data, to, columns * pixelBytes);
        continue;
      }
      for (int column = 0; column < columns; column++, to += pixelBytes) {
        for (int offset = 0; offset < runBytes; offset++) {
          data[to + offset] = samples[from++];
        }
      }
    }
  }
}
