package io.sparktensor.spark.format.store;

import io.sparktensor.kernels.ir.TensorType;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** The wanted tiles of one batch, as rows. */
public final class TileList {
  private final Tiling tiling;
  private final List<Box> boxes = new ArrayList<>();
  private final long[] indices;

  /** The type of every row, if they have one. */
  private final @Nullable TensorType type;

  public TileList(Tiling tiling, Box batch, TileFilter filter) {
    this.tiling = tiling;
    filter.addWanted(batch, boxes);
    this.indices = new long[(int) boxes.stream().mapToLong(Box::count).sum()];
    int row = 0;
    for (Box box : boxes) {
      long first = tiling.index(box.first());
      long count = box.count();
      boolean isRun = tiling.index(box.last()) - first == count - 1;
      for (long number = 0; number < count; number++) {
        indices[row++] = isRun ? first + number : tiling.index(box.place(number));
      }
    }
    // Only the last tile on each axis can be shorter.
    TensorType first = tiling.type(batch.first());
    this.type = first.equals(tiling.type(batch.last())) ? first : null;
  }

  List<Box> boxes() {
    return boxes;
  }

  public int size() {
    return indices.length;
  }

  public long bytes() {
    return boxes.stream().mapToLong(tiling::bytes).sum();
  }

  public long index(int row) {
    return indices[row];
  }

  public TensorType type(int row) {
    return type != null ? type : tiling.type(tiling.tiles().place(indices[row]));
  }

  public long[] origin(int row) {
    long[] origin = tiling.tiles().place(indices[row]);
    Arrays.setAll(origin, axis -> tiling.origin(axis, origin[axis]));
    return origin;
  }
}
