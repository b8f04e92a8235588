package io.sparktensor.spark.format.store;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.UnsupportedFile;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.stream.IntStream;

/** How an array is cut into rows. Entries of axis 0, and the whole array, are tiles too. */
public final class Tiling {
  /** In a tile's shape, this is a whole axis. */
  public static final long WHOLE = -1;

  private static final long MAX_BYTES = 1L << 53;

  /** Empty rows take no bytes, so the array's size does not bound their number. */
  private static final long MAX_EMPTY_ROWS = Integer.MAX_VALUE;

  private final DType dtype;
  private final Box elements;
  private final long[] tile;
  private final Box tiles;
  private final int droppedAxes;

  private Tiling(ArrayHeader array, List<Long> lengths, int droppedAxes) {
    List<Long> shape = array.shape();
    int rank = shape.size();
    this.dtype = array.dtype();
    this.droppedAxes = droppedAxes;
    requireSize(shape);
    long[] whole = Box.each(rank, axis -> Math.max(1, shape.get(axis)));
    this.elements = Box.of(rank, axis -> 0, shape::get);
    this.tile =
        Box.each(
            rank,
            axis ->
                lengths.get(axis) == WHOLE
                    ? whole[axis]
                    : Math.min(lengths.get(axis), whole[axis]));
    this.tiles =
        Box.of(
            rank,
            axis -> 0,
            axis -> lengths.get(axis) == WHOLE ? 1 : Box.ceilDiv(shape.get(axis), tile[axis]));
    if (tileBytes() == 0 && tiles.count() > MAX_EMPTY_ROWS) {
      throw new TensorException(
          "shape %s has %s empty rows; the limit is %s"
              .formatted(shape, tiles.count(), MAX_EMPTY_ROWS));
    }
  }

  /** Gives a row for each entry of axis 0, or with {@code split} off one for the array. */
  public static Tiling ofRows(ArrayHeader array, boolean split) {
    int rank = array.shape().size();
    return split && rank > 0
        ? new Tiling(array, IntStream.range(0, rank).mapToObj(a -> a == 0 ? 1 : WHOLE).toList(), 1)
        : new Tiling(array, Collections.nCopies(rank, WHOLE), 0);
  }

  public static Tiling ofTiles(ArrayHeader array, List<Long> tile) {
    if (array.holdsNumbers() && tile.size() != array.shape().size()) {
      throw UnsupportedFile.of(
          "option tile is %s, but needs a length for each axis of the shape %s; option name picks the arrays to cut"
              .formatted(tile, array.shape()));
    }
    return new Tiling(array, tile, 0);
  }

  private void requireSize(List<Long> shape) {
    BigInteger bytes = BigInteger.valueOf(dtype.bytes());
    for (long length : shape) {
      bytes = bytes.multiply(BigInteger.valueOf(Math.max(1, length)));
    }
    if (bytes.compareTo(BigInteger.valueOf(MAX_BYTES)) > 0) {
      throw UnsupportedFile.of("%s %s is over the limit of 8 PiB".formatted(dtype, shape));
    }
  }

  public DType dtype() {
    return dtype;
  }

  /** Returns the shape of a tile that no edge cuts short, with no length under 1. */
  public long[] tile() {
    return tile.clone();
  }

  public Box tiles() {
    return tiles;
  }

  /** Returns the elements of some tiles. */
  Box elements(Box some) {
    return some.times(tile).within(elements);
  }

  public long bytes(Box some) {
    return elements(some).count() * dtype.bytes();
  }

  int tileBytes() {
    try {
      return type(new long[tile.length]).bytes();
    } catch (TensorException e) {
      throw UnsupportedFile.of(e.getMessage() + "; option tile cuts smaller rows");
    }
  }

  public TensorType type(long[] place) {
    Box box = elements(Box.at(place));
    long[] lengths = Box.each(box.rank(), box::length);
    return new TensorType(
        dtype, Shape.ofLongs(Arrays.copyOfRange(lengths, droppedAxes, lengths.length)));
  }

  public long index(long[] place) {
    return tiles.number(place);
  }

  public long firstIndex(Box some) {
    return index(some.first());
  }

  public long lastIndex(Box some) {
    return index(some.last());
  }

  /** Returns where the tile at a position on an axis starts. */
  public long origin(int axis, long position) {
    return position * tile[axis];
  }
}
