package io.sparktensor.spark.exec;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.gpu.batch.TensorColumn;
import java.util.List;
import java.util.Map;
import java.util.function.Consumer;

/**
 * Rows on their way through the operator.
 *
 * @param shared tensor columns that pass by in the memory they came in, by their output field
 * @param recycler takes {@code passed} back when the batch is closed
 */
record InputBatch(
    List<BatchColumn> columns,
    PassedRows passed,
    Map<Integer, TensorColumn> shared,
    Consumer<PassedRows> recycler)
    implements Batch {

  @Override
  public int rows() {
    return passed.count();
  }

  @Override
  public void close() {
    columns.forEach(BatchColumn::close);
    shared.values().forEach(TensorColumn::close);
    recycler.accept(passed);
  }
}
