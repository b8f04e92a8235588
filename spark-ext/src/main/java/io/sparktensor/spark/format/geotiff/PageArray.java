package io.sparktensor.spark.format.geotiff;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.image.TiffBlocks;
import io.sparktensor.gpu.image.TiffImageIo;
import io.sparktensor.gpu.image.TiffPage;
import io.sparktensor.gpu.image.TiffTags;
import io.sparktensor.gpu.image.UnsupportedImage;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.store.ChunkedArray;
import io.sparktensor.spark.format.store.ContiguousArray;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** The samples of a TIFF's page, in the chunks that its layout allows. */
record PageArray(TensorType chunkType, Reader reader) implements ChunkedArray {
  /** SGI's tag for a page that is a volume. */
  private static final int IMAGE_DEPTH = 32997;

  interface Reader {
    void read(long[] position, byte[] target) throws IOException;
  }

  /** Borrows {@code file}. */
  static ChunkedArray open(ByteSource file, TiffTags tags, TiffPage page, int number, long[] tile)
      throws IOException {
    try {
      long depth = tags.number(IMAGE_DEPTH, 1);
      if (depth > 1) {
        throw UnsupportedFile.of("a page that is %s images deep cannot be read".formatted(depth));
      }
      if (page.needsImageIo()) {
        return whole(file, page, number);
      }
      TiffBlocks blocks = new TiffBlocks(file, page);
      long[] planes = blocks.plainPlanes();
      return planes == null ? inBlocks(blocks) : inBoxes(file, tags, page, planes, tile);
    } catch (TensorException e) {
      throw marked(e);
    }
  }

  /** Carries the image reader's mark of a sound file over. */
  static TensorException marked(TensorException error) {
    return error.getCause() instanceof UnsupportedImage ? UnsupportedFile.of(error) : error;
  }

  private static PageArray whole(ByteSource file, TiffPage page, int number) throws IOException {
    TensorType type = TiffImageIo.wholeType(page);
    return new PageArray(
        type,
        (position, target) -> {
          System.arraycopy(
              TiffImageIo.readWhole(file, page, number).data(), 0, target, 0, target.length);
        });
  }

  private static PageArray inBlocks(TiffBlocks blocks) {
    UnsupportedFile.requireRoom(blocks.type().bytes(), "one of its strips or tiles");
    Shape shape = blocks.type().shape();
    return new PageArray(
        blocks.type(),
        (position, target) ->
            blocks.read(
                position[0] * shape.length(0),
                position[1] * shape.length(1),
                (int) position[2],
                target));
  }

  private static ChunkedArray inBoxes(
      ByteSource file, TiffTags tags, TiffPage page, long[] starts, long[] tile) {
    List<Long> shape = new ArrayList<>(page.shape());
    shape.set(2, shape.get(2) / starts.length);
    // Bands that lie together are read together, since a read for each pixel would be slow.
    long[] box = {tile[0], tile[1], shape.get(2)};
    List<ContiguousArray> planes =
        Arrays.stream(starts)
            .mapToObj(
                at -> new ContiguousArray(file, at, 0, page.dtype(), tags.order(), shape, box))
            .toList();
    return new PageArray(
        planes.get(0).chunkType(),
        (position, target) ->
            planes.get((int) position[2]).read(new long[] {position[0], position[1], 0}, target));
  }

  @Override
  public void read(long[] position, byte[] target) throws IOException {
    try {
      reader.read(position, target);
    } catch (TensorException e) {
      throw marked(
          new TensorException(
              "chunk %s: %s".formatted(Arrays.toString(position), e.getMessage()),
              e.getCause() == null ? e : e.getCause()));
    }
  }
}
