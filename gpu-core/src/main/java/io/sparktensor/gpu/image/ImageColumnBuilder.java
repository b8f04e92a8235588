package io.sparktensor.gpu.image;

import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.image.ImageColumn.PackedJpeg;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** Collects tensors, and the JPEGs among them that a GPU will decode. */
public final class ImageColumnBuilder implements AutoCloseable {
  /** The kernels read a packed JPEG's tables as vectors. */
  private static final int ALIGNMENT = 16;

  private final TensorColumnBuilder stored;
  private final List<@Nullable PackedJpeg> jpegs = new ArrayList<>();

  public ImageColumnBuilder(HostMemory memory, long expectedBytes) {
    this.stored = new TensorColumnBuilder(memory, expectedBytes);
  }

  /** Returns the builder for rows that need no decoding. */
  public TensorColumnBuilder tensors() {
    return stored;
  }

  /**
   * Adds a file for the GPU, and returns the type of its pixels. Returns null if the host has to
   * decode it.
   *
   * @param deviceBytes how much of the device's memory one image may take; 0 if it decodes none
   */
  public @Nullable TensorType tryPack(ImageFile file, long deviceBytes) {
    BaselineJpeg jpeg =
        deviceBytes == 0
            ? null
            : BaselineJpeg.of(file.bytes(), Objects.requireNonNullElse(file.mode(), ImageMode.RGB));
    if (jpeg == null
        || JpegKernels.deviceBytes(jpeg.type(), jpeg.blocks()) + jpeg.packedBytes() > deviceBytes
        || !stored.fits(jpeg.packedBytes() + (long) ALIGNMENT)) {
      return null;
    }
    int chunks = jpeg.pack(reserve(jpeg.packedBytes()));
    if (chunks == 0) {
      stored.removeLast();
      return null;
    }
    markLast(new PackedJpeg(file, jpeg.type(), jpeg.blocks(), chunks));
    return jpeg.type();
  }

  /** Copies a row as it is, from a column that it borrows. */
  public void append(ImageColumn column, int row) {
    PackedJpeg jpeg = column.jpegs().get(row);
    if (jpeg != null) {
      reserve(column.stored().bytes(row)).put(column.stored().elements(row));
      markLast(jpeg);
    } else {
      stored.append(column.stored(), row);
    }
  }

  private ByteBuffer reserve(int bytes) {
    stored.skip(-stored.bytes() & (ALIGNMENT - 1));
    return stored.appendMany(new TensorType(DType.UINT8, Shape.of(bytes)), 1);
  }

  private void markLast(PackedJpeg jpeg) {
    fillUpTo(stored.rows() - 1);
    jpegs.add(jpeg);
  }

  private void fillUpTo(int rows) {
    jpegs.addAll(Collections.nCopies(rows - jpegs.size(), null));
  }

  /** Hands the rows over, which ends this builder's use. The caller closes the column. */
  public ImageColumn buildImages() {
    fillUpTo(stored.rows());
    return new ImageColumn(stored.build(), jpegs);
  }

  /** As {@link #buildImages}, but gives a {@link TensorColumn} if no row is packed. */
  public BatchColumn build() {
    return jpegs.isEmpty() ? stored.build() : buildImages();
  }

  @Override
  public void close() {
    stored.close();
  }
}
