package io.sparktensor.spark.sink;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.write.ZarrOutputArray;
import java.io.Serializable;
import java.util.Arrays;

/** What the rows seen so far say of one array: its type, and how far they reach. */
final class Extent implements Serializable {
  private static final long serialVersionUID = 1L;

  private final String column;
  private final TensorType first;
  private final boolean ofTiles;
  private final int originLength;
  private final long[] end;
  private final int[] largest;
  private long rows;
  private long bytes;

  /** A bit for each entry of {@code origin} that is not 0 in some row. */
  private int varying;

  Extent(String column, TensorType first, boolean ofTiles, int originLength) {
    ZarrOutputArray.checkDtype(first.dtype());
    this.column = column;
    this.first = first;
    this.ofTiles = ofTiles;
    this.originLength = originLength;
    largest = ofTiles ? first.shape().toInts() : withRows(1, first);
    end = Arrays.stream(largest).asLongStream().toArray();
  }

  /** Returns the shape of so many rows. */
  static int[] withRows(int rows, TensorType row) {
    int[] shape = new int[row.shape().rank() + 1];
    Arrays.setAll(shape, axis -> axis == 0 ? rows : row.shape().length(axis - 1));
    return shape;
  }

  /** Refuses a row that cannot be in one array with the earlier ones. */
  void check(String column, TensorType type, int originLength) {
    if (!column.equals(this.column)) {
      throw new TensorException(
          "both column %s and column %s give an array of this name; rename one"
              .formatted(this.column, column));
    }
    if (type.dtype() != first.dtype()) {
      throw differing("dtype", type, "use tensor_cast");
    }
    if (type.shape().rank() != first.shape().rank()) {
      throw differing("rank", type, "use tensor_reshape");
    }
    if (!ofTiles && !type.shape().equals(first.shape())) {
      throw differing("shape", type, "use tensor_pad_to, or give tiles a column origin");
    }
    if (originLength != this.originLength) {
      throw new TensorException(
          "origin has %s entries in one row and %s in another"
              .formatted(this.originLength, originLength));
    }
  }

  private TensorException differing(String property, TensorType type, String wayOut) {
    return new TensorException(
        "zarr needs one %s for all rows, but there are both %s and %s; %s"
            .formatted(property, first, type, wayOut));
  }

  void addRow(long index) {
    end[0] = Math.max(end[0], index + 1);
    rows++;
    bytes += first.bytes();
  }

  /** The tile's axes are the last of {@code origin}'s. */
  void addTile(long[] origin, TensorType tile) {
    int spare = origin.length - end.length;
    for (int entry = 0; entry < origin.length; entry++) {
      varying |= origin[entry] == 0 ? 0 : 1 << entry;
    }
    for (int axis = 0; axis < end.length; axis++) {
      int length = tile.shape().length(axis);
      end[axis] = Math.max(end[axis], origin[spare + axis] + length);
      largest[axis] = Math.max(largest[axis], length);
    }
    rows++;
    bytes += tile.bytes();
  }

  /** Adds a later partition's, whose rows may {@code follow} these instead of having places. */
  void add(Extent later, boolean follow) {
    check(later.column, later.first, later.originLength);
    for (int axis = 0; axis < end.length; axis++) {
      end[axis] = Math.max(end[axis], later.end[axis] + (follow && axis == 0 ? rows : 0));
      largest[axis] = Math.max(largest[axis], later.largest[axis]);
    }
    rows += later.rows;
    bytes += later.bytes;
    varying |= later.varying;
  }

  /**
   * Tells whether the tiles have lost an axis that need not be a leading one: an entry of {@code
   * origin} is always 0, as that of a reduced axis is, after one that varies.
   */
  boolean isAmbiguous() {
    int fromFirstVarying = (1 << originLength) - Integer.lowestOneBit(varying);
    return originLength > end.length && varying != 0 && varying != fromFirstVarying;
  }

  TensorType first() {
    return first;
  }

  int originLength() {
    return originLength;
  }

  long[] end() {
    return end.clone();
  }

  int[] largest() {
    return largest.clone();
  }

  long rows() {
    return rows;
  }

  long bytes() {
    return bytes;
  }
}
