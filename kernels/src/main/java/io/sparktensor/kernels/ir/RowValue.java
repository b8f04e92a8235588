package io.sparktensor.kernels.ir;

/** A number that differs between rows of one plan, such as a crop's origin or a column's value. */
@FunctionalInterface
public interface RowValue {
  /** Works the number out on the host. It may refuse the row with a {@link TensorException}. */
  long of(Rows rows, int row);
}
