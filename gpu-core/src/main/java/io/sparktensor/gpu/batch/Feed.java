package io.sparktensor.gpu.batch;

/** One input of a batch. Formulas refer to it by its position. */
public sealed interface Feed extends AutoCloseable permits TensorColumn, NumberColumn, ValueColumn {
  boolean isNull(int row);

  @Override
  default void close() {}
}
