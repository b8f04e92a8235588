package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.ColumnLayout;
import io.sparktensor.gpu.batch.ObjectColumn;
import io.sparktensor.gpu.image.ImageColumn;
import io.sparktensor.kernels.ir.Rows;
import io.sparktensor.kernels.ir.TensorType;
import java.util.Arrays;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;

/** The values of some rows, by their numbers. It owns their columns. */
final class BatchValues implements Rows, AutoCloseable {
  private final int rows;

  /** A value is null until a step has written it, and again after its last reader. */
  private final @Nullable BatchColumn[] columns;

  BatchValues(int rows, int values) {
    this.rows = rows;
    this.columns = new BatchColumn[values];
  }

  int rows() {
    return rows;
  }

  /** Takes the column, in place of any that the value had. */
  void put(int value, BatchColumn column) {
    if (columns[value] != null) {
      get(value).close();
    }
    columns[value] = column;
  }

  BatchColumn get(int value) {
    return Objects.requireNonNull(columns[value]);
  }

  /** Returns the values that are yet to be decoded. */
  Map<Integer, ImageColumn> images() {
    Map<Integer, ImageColumn> images = new TreeMap<>();
    for (int value = 0; value < columns.length; value++) {
      if (columns[value] instanceof ImageColumn column) {
        images.put(value, column);
      }
    }
    return images;
  }

  ColumnLayout layout(int value) {
    return (ColumnLayout) get(value);
  }

  /**
   * Returns some rows of the values that are {@code kept}, without a copy. The caller closes them.
   */
  BatchValues slice(int from, int count, IntPredicate kept) {
    BatchValues slice = new BatchValues(count, columns.length);
    for (int value = 0; value < columns.length; value++) {
      if (columns[value] != null && kept.test(value)) {
        slice.put(value, get(value).slice(from, count));
      }
    }
    return slice;
  }

  long tensorBytes(int row) {
    long bytes = 0;
    for (BatchColumn column : columns) {
      BatchColumn stored = column instanceof ImageColumn images ? images.stored() : column;
      bytes += stored instanceof ColumnLayout tensors ? tensors.bytes(row) : 0;
    }
    return bytes;
  }

  @Override
  public boolean isNull(int input, int row) {
    return get(input).isNull(row);
  }

  @Override
  public TensorType type(int input, int row) {
    return get(input) instanceof ImageColumn images
        ? Objects.requireNonNull(images.type(row))
        : layout(input).type(row);
  }

  @Override
  public long number(int input, int row) {
    return (Long) value(input, row);
  }

  @Override
  public Object value(int input, int row) {
    return ((ObjectColumn) get(input)).value(row);
  }

  @Override
  public void close() {
    Arrays.stream(columns).filter(Objects::nonNull).forEach(BatchColumn::close);
  }
}
