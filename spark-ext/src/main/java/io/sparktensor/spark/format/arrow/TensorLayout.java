package io.sparktensor.spark.format.arrow;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.dialect.NativeMemory;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.util.Arrays;

/** How a column of one of the {@link TensorExtensionTypes} holds its tensors. */
public final class TensorLayout {
  /** What a row is made of. */
  public enum Storage {
    /** A list of the elements. Every row has the column's shape. */
    FLAT,
    /** A struct of the lists {@code data} and {@code shape}. */
    STRUCT,
    /** A level of lists for each axis of the column's shape. */
    NESTED,
    /** As {@link #NESTED}, but the column's shape lacks the first axis, whose length varies. */
    NESTED_ANY_LENGTH
  }

  private final DType dtype;
  private final Storage storage;
  private final Shape shape;

  /** The stored axis of each logical axis, or nothing if they are the same. */
  private final int[] permutation;

  TensorLayout(DType dtype, Storage storage, Shape shape, int... permutation) {
    this.dtype = dtype;
    this.storage = storage;
    this.shape = new TensorType(dtype, shape).shape();
    this.permutation = permutation;
  }

  public DType dtype() {
    return dtype;
  }

  public Storage storage() {
    return storage;
  }

  /** Returns the stored shape that the rows have in common; see {@link Storage}. */
  public Shape shape() {
    return shape;
  }

  /** Returns how many lists enclose an element. */
  public int depth() {
    return switch (storage) {
      case FLAT, STRUCT -> 1;
      case NESTED -> shape.rank();
      case NESTED_ANY_LENGTH -> shape.rank() + 1;
    };
  }

  /** Returns the shape of a row of nested lists, given the length of the outermost. */
  public Shape nestedShape(long length) {
    if (storage == Storage.NESTED) {
      requireLength(0, length);
      return shape;
    }
    return Shape.ofLongs(length).followedBy(shape.toLongs());
  }

  /** Returns the length of the nested lists of an axis that is not the first. */
  public int nestedLength(int axis) {
    return shape.length(storage == Storage.NESTED ? axis : axis - 1);
  }

  /** Checks the length of one of the nested lists. */
  public void requireLength(int axis, long length) {
    if (length != nestedLength(axis)) {
      throw new TensorException(
          "axis %s is declared with length %s, but a list there has %s"
              .formatted(axis, nestedLength(axis), length));
    }
  }

  /** Tells whether the stored values need {@link #permute} to be in row-major order. */
  public boolean isPermuted() {
    return permutation.length > 0;
  }

  /** Returns the type of a row that is stored in the given shape. */
  public TensorType logical(Shape stored) {
    if (!isPermuted()) {
      return new TensorType(dtype, stored);
    }
    if (stored.rank() != rank()) {
      throw new TensorException(
          "a row has shape %s in a column of rank %s".formatted(stored, rank()));
    }
    int[] lengths = new int[rank()];
    Arrays.setAll(lengths, axis -> stored.length(permutation[axis]));
    return new TensorType(dtype, Shape.of(lengths));
  }

  private int rank() {
    return permutation.length;
  }

  /**
   * Copies one row of a permuted column as {@code numpy.transpose} orders it. Each address has
   * {@code logical(stored).bytes()} bytes, a bool in a byte, and the two do not overlap.
   */
  public void permute(Shape stored, long sourceAddress, long targetAddress) {
    if (stored.size() == 0) {
      return;
    }
    long[] strides = new long[rank()];
    long stride = dtype.bytes();
    for (int axis = rank() - 1; axis >= 0; axis--) {
      strides[axis] = stride;
      stride *= stored.length(axis);
    }
    copyAxis(0, stored, strides, sourceAddress, targetAddress);
  }

  /** Returns the address after the last element written. */
  private long copyAxis(int axis, Shape stored, long[] strides, long source, long target) {
    int length = stored.length(permutation[axis]);
    long stride = strides[permutation[axis]];
    if (axis == rank() - 1) {
      return copyLine(source, stride, length, target);
    }
    long next = target;
    for (int index = 0; index < length; index++) {
      next = copyAxis(axis + 1, stored, strides, source + index * stride, next);
    }
    return next;
  }

  private long copyLine(long source, long stride, int length, long target) {
    int width = dtype.bytes();
    long to = target;
    for (int index = 0; index < length; index++, to += width) {
      NativeMemory.copyElement(source + index * stride, to, width);
    }
    return to;
  }
}
