package io.sparktensor.gpu.image;

import io.sparktensor.gpu.batch.ColumnLayout;
import io.sparktensor.gpu.image.ImageColumn.PackedJpeg;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.plan.Program;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Collections;
import java.util.List;

/** The kernels of {@code jpeg.cl}, and the sizes of their work on some rows. */
public final class JpegKernels {
  static final int GROUP = 256;
  private static final int PIXELS_IN_GROUP = GROUP * 8;
  private static final int BYTES_IN_GROUP = GROUP * 32;
  private static final int ROW_BYTES = 32;
  private static final int CHUNK_BYTES = 32;
  private static final int BLOCK_SAMPLES = 64;
  private static final int KERNELS = 5;

  private final int rows;
  private int windows;
  private int blocks;
  private int transformGroups;
  private int colourGroups;

  /**
   * Writes the kernels' table for the rows that {@code pixels} has.
   *
   * @param start the offset in the stored column at which the kernels' input begins
   */
  public JpegKernels(ImageColumn images, int start, ColumnLayout pixels, ByteBuffer table) {
    this.rows = pixels.rows();
    table.order(ByteOrder.LITTLE_ENDIAN);
    for (int row = 0; row < rows; row++) {
      PackedJpeg jpeg = images.jpegs().get(row);
      table.putInt(images.stored().offset(row) - start).putInt(pixels.offset(row));
      table.putInt(jpeg == null ? pixels.bytes(row) : -1).putInt(blocks);
      table.putInt(windows).putInt(transformGroups).putInt(colourGroups).putInt(0);
      if (jpeg == null) {
        colourGroups += groups(pixels.bytes(row), BYTES_IN_GROUP);
      } else {
        windows += groups(jpeg.chunks(), GROUP);
        blocks += jpeg.blocks();
        transformGroups += groups(jpeg.blocks(), GROUP);
        colourGroups +=
            groups(jpeg.type().bytes() / jpeg.type().shape().length(2), PIXELS_IN_GROUP);
      }
    }
  }

  private static int groups(int items, int inGroup) {
    return (items + inGroup - 1) / inGroup;
  }

  /**
   * Each kernel takes the input, the {@linkplain #scratchBytes scratch buffers}, the pixels and the
   * doubts.
   */
  public static Program program() {
    try (InputStream source = JpegKernels.class.getResourceAsStream("jpeg.cl")) {
      return new Program(
          new String(source.readAllBytes(), StandardCharsets.UTF_8),
          Collections.nCopies(KERNELS, new Program.Kernel(List.of(), 1, GROUP, GROUP)));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  public static int tableBytes(int rows) {
    return rows * ROW_BYTES;
  }

  /** Returns about how much device memory an image takes: its pixels, coefficients and samples. */
  public static long deviceBytes(TensorType pixels, int blocks) {
    return pixels.bytes() + (long) blocks * BLOCK_SAMPLES * (Short.BYTES + 1) + GROUP * CHUNK_BYTES;
  }

  /** Returns the sizes of the chunks, the coefficients and the samples. */
  public List<Long> scratchBytes() {
    long samples = (long) blocks * BLOCK_SAMPLES;
    return List.of((long) windows * GROUP * CHUNK_BYTES, samples * Short.BYTES, samples);
  }

  /** Returns how many work-groups each kernel has. */
  public List<Integer> groups() {
    return List.of(windows, rows, windows, transformGroups, colourGroups);
  }
}
