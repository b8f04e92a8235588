package io.sparktensor.spark.format.store;

import java.util.List;
import java.util.function.LongPredicate;
import java.util.stream.IntStream;

/** Tells which tiles of an array a query may want. It errs only towards wanting them. */
public interface TileFilter {
  /** Tells whether any of these tiles may be wanted or, with {@code wanted} off, unwanted. */
  boolean mayBe(boolean wanted, Box tiles);

  /** Shrinks a box to the wanted tiles, in time that does not grow with their number. */
  default Box bounds(Box tiles) {
    Box bounds = tiles;
    for (int next = 0; next < tiles.rank() && bounds.count() > 0; next++) {
      int axis = next;
      Box box = bounds;
      long start = box.start(axis);
      long end = box.end(axis);
      long first = firstWhere(start, end, at -> mayBe(true, box.with(axis, start, at + 1)));
      bounds =
          box.with(
              axis, first, firstWhere(first, end, at -> !mayBe(true, box.with(axis, at, end))));
    }
    return bounds;
  }

  private static long firstWhere(long start, long end, LongPredicate holds) {
    long low = start;
    for (long high = end; low < high; ) {
      long middle = (low + high) >>> 1;
      if (holds.test(middle)) {
        high = middle;
      } else {
        low = middle + 1;
      }
    }
    return low;
  }

  /** Adds the boxes that hold the wanted ones of some tiles, in row-major order. */
  default void addWanted(Box tiles, List<Box> wanted) {
    if (!mayBe(true, tiles)) {
      return;
    }
    if (tiles.count() == 1 || !mayBe(false, tiles)) {
      wanted.add(tiles);
      return;
    }
    int axis =
        IntStream.range(0, tiles.rank()).filter(a -> tiles.length(a) > 1).findFirst().orElseThrow();
    long middle = tiles.start(axis) + tiles.length(axis) / 2;
    addWanted(tiles.with(axis, tiles.start(axis), middle), wanted);
    addWanted(tiles.with(axis, middle, tiles.end(axis)), wanted);
  }
}
