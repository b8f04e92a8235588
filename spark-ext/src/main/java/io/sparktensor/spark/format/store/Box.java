package io.sparktensor.spark.format.store;

import java.util.Arrays;
import java.util.function.IntToLongFunction;

/**
 * A range on each axis of a grid: of elements, tiles or chunks. Its places go in row-major order.
 */
public final class Box {
  private final long[] start;
  private final long[] end;

  private Box(long[] start, long[] end) {
    this.start = start;
    this.end = end;
  }

  public static Box of(int rank, IntToLongFunction start, IntToLongFunction end) {
    return new Box(each(rank, start), each(rank, end));
  }

  static Box at(long[] place) {
    return of(place.length, axis -> place[axis], axis -> place[axis] + 1);
  }

  static long[] each(int rank, IntToLongFunction value) {
    long[] values = new long[rank];
    Arrays.setAll(values, value);
    return values;
  }

  static long ceilDiv(long number, long divisor) {
    return -Math.floorDiv(-number, divisor);
  }

  public int rank() {
    return start.length;
  }

  public long start(int axis) {
    return start[axis];
  }

  public long end(int axis) {
    return end[axis];
  }

  long length(int axis) {
    return Math.max(0, end[axis] - start[axis]);
  }

  int[] lengths() {
    int[] lengths = new int[rank()];
    Arrays.setAll(lengths, axis -> Math.toIntExact(length(axis)));
    return lengths;
  }

  public long count() {
    long count = 1;
    for (int axis = 0; axis < rank(); axis++) {
      count *= length(axis);
    }
    return count;
  }

  /** Returns the place that has {@code number} others before it. */
  public long[] place(long number) {
    long[] place = new long[rank()];
    long rest = number;
    for (int axis = rank() - 1; axis >= 0; axis--) {
      place[axis] = start[axis] + rest % length(axis);
      rest /= length(axis);
    }
    return place;
  }

  /** The inverse of {@link #place}. */
  public long number(long[] place) {
    long number = 0;
    for (int axis = 0; axis < rank(); axis++) {
      number = number * length(axis) + place[axis] - start[axis];
    }
    return number;
  }

  long[] first() {
    return start.clone();
  }

  long[] last() {
    return each(rank(), axis -> end[axis] - 1);
  }

  Box with(int axis, long newStart, long newEnd) {
    Box box = new Box(start.clone(), end.clone());
    box.start[axis] = newStart;
    box.end[axis] = newEnd;
    return box;
  }

  Box within(Box other) {
    return of(
        rank(),
        axis -> Math.max(start[axis], other.start[axis]),
        axis -> Math.min(end[axis], other.end[axis]));
  }

  /** Takes this for cells of a shape, and returns the places of the finer grid that they hold. */
  Box times(long[] cell) {
    return of(rank(), axis -> start[axis] * cell[axis], axis -> end[axis] * cell[axis]);
  }

  /** Returns the cells of a shape that reach into this. */
  public Box cells(long[] cell) {
    return of(rank(), axis -> start[axis] / cell[axis], axis -> ceilDiv(end[axis], cell[axis]));
  }

  /** Returns the part of this that lies in one cell of a shape. */
  Box cell(long[] place, long[] cell) {
    return at(place).times(cell).within(this);
  }
}
