package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.TensorException;
import java.io.Serializable;
import java.util.Arrays;
import org.jspecify.annotations.Nullable;

/** A tensor's axis lengths. Every shape has at most 8 axes and fewer than 2^31 elements. */
public final class Shape implements Serializable {
  private static final long serialVersionUID = 1L;

  public static final int MAX_RANK = 8;

  /** Kernels index a row with 32 bits; the margin lets a loop step past its end. */
  public static final int MAX_ELEMENTS = Integer.MAX_VALUE - (1 << 20);

  public static final Shape SCALAR = new Shape(new int[0], 1);

  private final int[] lengths;
  private final int size;

  private Shape(int[] lengths, int size) {
    this.lengths = lengths;
    this.size = size;
  }

  public static Shape of(int... lengths) {
    long[] wide = new long[lengths.length];
    for (int axis = 0; axis < wide.length; axis++) {
      wide[axis] = lengths[axis];
    }
    return ofLongs(wide);
  }

  /** Checks the rank, the signs and the size. */
  public static Shape ofLongs(long... lengths) {
    if (lengths.length > MAX_RANK) {
      throw new TensorException(
          "a shape of " + lengths.length + " axes is past the limit of " + MAX_RANK);
    }
    int[] narrow = new int[lengths.length];
    long size = 1;
    for (int axis = 0; axis < lengths.length; axis++) {
      if (lengths[axis] < 0) {
        throw new TensorException("shape " + Arrays.toString(lengths) + " has a negative length");
      }
      if (lengths[axis] > MAX_ELEMENTS) {
        throw tooLarge(lengths);
      }
      narrow[axis] = (int) lengths[axis];
      size = Math.min(size * narrow[axis], MAX_ELEMENTS + 1L);
    }
    if (size > MAX_ELEMENTS) {
      throw tooLarge(lengths);
    }
    return new Shape(narrow, (int) size);
  }

  private static TensorException tooLarge(long[] lengths) {
    return new TensorException(
        "shape %s is too large; a tensor holds at most %s elements"
            .formatted(Arrays.toString(lengths), MAX_ELEMENTS));
  }

  public int rank() {
    return lengths.length;
  }

  public int length(int axis) {
    return lengths[axis];
  }

  /** Returns the shape of the first so many axes. */
  public Shape leading(int axes) {
    return of(Arrays.copyOf(lengths, axes));
  }

  /** Returns this shape with further axes at its end. */
  public Shape followedBy(long... more) {
    long[] all = Arrays.copyOf(toLongs(), lengths.length + more.length);
    System.arraycopy(more, 0, all, lengths.length, more.length);
    return ofLongs(all);
  }

  /** Returns this shape with another length on one axis. */
  public Shape with(int axis, long length) {
    long[] changed = toLongs();
    changed[axis] = length;
    return ofLongs(changed);
  }

  /** Returns the number of elements. */
  public int size() {
    return size;
  }

  public int[] toInts() {
    return lengths.clone();
  }

  public long[] toLongs() {
    long[] wide = new long[lengths.length];
    for (int axis = 0; axis < wide.length; axis++) {
      wide[axis] = lengths[axis];
    }
    return wide;
  }

  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Shape shape && Arrays.equals(lengths, shape.lengths);
  }

  @Override
  public int hashCode() {
    return Arrays.hashCode(lengths);
  }

  @Override
  public String toString() {
    return Arrays.toString(lengths);
  }
}
