package io.sparktensor.gpu.batch;

/** A value for each row of a batch. Formulas and steps refer to a column by its number. */
public interface BatchColumn extends AutoCloseable {
  boolean isNull(int row);

  /** Returns some rows without a copy, as a column that outlives this one. The caller closes it. */
  BatchColumn slice(int from, int rows);

  @Override
  default void close() {}
}
