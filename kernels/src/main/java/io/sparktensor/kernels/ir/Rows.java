package io.sparktensor.kernels.ir;

/** A batch's inputs as planning sees them: everything but the tensors' bytes. */
public interface Rows {
  boolean isNull(int input, int row);

  /** Returns the type of a tensor that is not NULL. Equal neighbours are often the same object. */
  TensorType type(int input, int row);

  /** Returns an integer, 0 or 1 for a boolean, or a double's raw bits. */
  long number(int input, int row);

  /**
   * Returns a setting that is not NULL: a Long, Boolean, Double, String or nested List of numbers.
   */
  Object value(int input, int row);
}
