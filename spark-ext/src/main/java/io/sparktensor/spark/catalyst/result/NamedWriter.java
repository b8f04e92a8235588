package io.sparktensor.spark.catalyst.result;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.TensorException;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;

/** Puts a function's name in front of its writer's errors. */
record NamedWriter(String function, ResultWriter writer) implements ResultWriter {
  @Override
  public void write(TensorColumn column, int row, OutputRow output, int field) {
    try {
      writer.write(column, row, output, field);
    } catch (TensorException e) {
      throw e.in(function);
    }
  }

  @Override
  public UnsafeRow finish(TensorColumn column, int row, OutputRow output, int field) {
    try {
      return writer.finish(column, row, output, field);
    } catch (TensorException e) {
      throw e.in(function);
    }
  }
}
