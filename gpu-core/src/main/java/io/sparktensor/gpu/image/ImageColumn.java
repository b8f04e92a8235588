package io.sparktensor.gpu.image;

import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.ColumnLayout;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.TensorType;
import java.util.Arrays;
import java.util.List;
import java.util.Objects;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * Tensors of which some are still JPEGs, packed for a GPU. The first job that gets this column
 * decodes them, so only the compressed bytes cross the link.
 *
 * @param stored each row's packed JPEG, or else its tensor
 * @param jpegs null for the other rows
 */
public record ImageColumn(TensorColumn stored, List<@Nullable PackedJpeg> jpegs)
    implements BatchColumn {
  /** What the host keeps of a packed JPEG: its sizes, and the file, in case the GPU doubts it. */
  public record PackedJpeg(ImageFile file, TensorType type, int blocks, int chunks) {}

  public int rows() {
    return stored.rows();
  }

  @Override
  public boolean isNull(int row) {
    return stored.isNull(row);
  }

  /** Returns the type that a row has once it is decoded, or null for NULL. */
  public @Nullable TensorType type(int row) {
    PackedJpeg jpeg = jpegs.get(row);
    if (jpeg != null) {
      return jpeg.type();
    }
    return isNull(row) ? null : stored.type(row);
  }

  /** Returns places for the first rows, once they are decoded. */
  public ColumnLayout layOut(int rows) {
    @Nullable TensorType[] types = new TensorType[rows];
    Arrays.setAll(types, this::type);
    return ColumnLayout.of(types);
  }

  /**
   * Returns a row that is not NULL, decoded on the host. Returns null if a lenient file is refused.
   */
  public @Nullable HeapTensor onHost(int row) {
    PackedJpeg jpeg = jpegs.get(row);
    return jpeg == null ? stored.copy(row, "an image") : jpeg.file().decode();
  }

  /** Returns all rows, decoded on the host. The caller closes them. */
  public TensorColumn decodedOnHost(HostMemory memory) {
    if (jpegs.stream().allMatch(Objects::isNull)) {
      return stored.slice(0, rows());
    }
    try (TensorColumnBuilder decoded = new TensorColumnBuilder(memory, layOut(rows()).end())) {
      IntStream.range(0, rows()).forEach(row -> decoded.append(isNull(row) ? null : onHost(row)));
      return decoded.build();
    }
  }

  @Override
  public ImageColumn slice(int from, int rows) {
    return new ImageColumn(stored.slice(from, rows), jpegs.subList(from, from + rows));
  }

  @Override
  public void close() {
    stored.close();
  }
}
