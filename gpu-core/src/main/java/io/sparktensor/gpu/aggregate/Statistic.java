package io.sparktensor.gpu.aggregate;

import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Catalog;
import io.sparktensor.kernels.functions.Implementation;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.util.EnumSet;
import java.util.Set;

/** What an aggregate computes, with the arguments that a whole group shares. */
public record Statistic(Implementation.Aggregate kind, long ddof, boolean skipNan) {
  private static final int MAX_MATRIX_LENGTH =
      (int) Math.sqrt(TensorType.MAX_BYTES / (double) Double.BYTES);
  private static final int SHORT_MATRIX_RUN = 32;

  /** Returns what the device must compute of some rows. */
  public Set<PartialKind> parts() {
    Set<PartialKind> parts =
        switch (kind) {
          case SUM -> EnumSet.of(PartialKind.TOTAL, PartialKind.WRAPPED);
          case MEAN -> EnumSet.of(PartialKind.TOTAL);
          case MIN -> EnumSet.of(PartialKind.LEAST);
          case MAX -> EnumSet.of(PartialKind.GREATEST);
          case COUNT -> EnumSet.of(PartialKind.PRESENT);
          case VAR, STD -> EnumSet.of(PartialKind.TOTAL, PartialKind.SQUARES, PartialKind.RESIDUAL);
          case COV -> EnumSet.of(PartialKind.TOTAL, PartialKind.DEVIATIONS, PartialKind.PRODUCTS);
        };
    if (counts()) {
      parts.add(PartialKind.PRESENT);
    }
    return parts;
  }

  /** Tells whether each element needs a count of its own. */
  boolean counts() {
    return switch (kind) {
      case COUNT -> true;
      case MEAN, VAR, STD -> skipNan;
      case SUM, MIN, MAX, COV -> false;
    };
  }

  private boolean isMatrix() {
    return kind == Implementation.Aggregate.COV;
  }

  /** Refuses rows of a shape that the statistic does not take, or has no room for. */
  void require(Shape shape) {
    try {
      if (isMatrix()) {
        requireMatrixOf(shape);
      }
      long bytes = summaryBytes(shape.size());
      if (bytes > TensorType.MAX_BYTES) {
        throw new TensorException(
            "shape %s needs a partial result of %s bytes, and the limit is %s; aggregate tiles of it"
                .formatted(shape, bytes, TensorType.MAX_BYTES));
      }
      Heap.require(bytes, "a group's partial result");
    } catch (TensorException e) {
      throw e.in(Catalog.of(kind).name());
    }
  }

  private static void requireMatrixOf(Shape shape) {
    if (shape.rank() != 1) {
      throw new TensorException(
          "rows must have rank 1, but one has shape %s; use tensor_reshape(t, array(-1))"
              .formatted(shape));
    }
    long length = shape.size();
    if (length > MAX_MATRIX_LENGTH) {
      throw new TensorException(
          "rows have %s elements, and the limit is %s, whose matrix takes 2 GiB"
              .formatted(length, MAX_MATRIX_LENGTH));
    }
    Heap.require(length * length * Double.BYTES, "the matrix of rows of " + length + " elements");
  }

  /** Returns what a summary keeps of rows of {@code size} elements. */
  long summaryBytes(long size) {
    long numbers =
        switch (kind) {
          case COUNT -> 0;
          case MIN, MAX -> size;
          case MEAN -> 2 * size;
          case SUM, VAR, STD -> 3 * size;
          case COV -> 2 * size + size * (size + 1) / 2;
        };
    return Long.BYTES * (numbers + (counts() ? size : 0));
  }

  /** Returns how many rows a group may keep in place of a summary. One byte stores their number. */
  int maxWaitingRows() {
    return isMatrix() ? Byte.MAX_VALUE : 8;
  }

  /** Returns the fewest rows that cost the host more than merging their partial result does. */
  int shortestRun(Shape row) {
    return Math.max(2, isMatrix() ? Math.min(row.size() / 16, SHORT_MATRIX_RUN) : 0);
  }

  /** Returns how many rows are not to be cut apart, lest their partial results outweigh them. */
  int uncutRun(Shape row) {
    return isMatrix() ? 8 * row.size() : 0;
  }

  /** {@code numpy.cov} gives a single variable's variance without axes. */
  Shape resultShape(Shape row) {
    if (!isMatrix()) {
      return row;
    }
    return row.size() == 1 ? Shape.SCALAR : row.followedBy(row.size());
  }

  Summary newSummary(int size) {
    return switch (kind) {
      case SUM, MEAN -> new SumSummary(this, size);
      case MIN, MAX -> new MinMaxSummary(this, size);
      case COUNT -> new Summary(this, size);
      case VAR, STD -> new MomentSummary(this, size);
      case COV -> new CovarianceSummary(this, size);
    };
  }
}
