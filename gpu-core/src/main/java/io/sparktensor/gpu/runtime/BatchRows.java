package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.Feed;
import io.sparktensor.gpu.batch.NumberColumn;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.ValueColumn;
import io.sparktensor.kernels.ir.Rows;
import io.sparktensor.kernels.ir.TensorType;

/** A batch's feeds as the planner reads them. */
final class BatchRows implements Rows {
  private final Feed[] feeds;

  BatchRows(Batch batch) {
    this.feeds = batch.feeds().toArray(new Feed[0]);
  }

  TensorColumn tensors(int input) {
    return (TensorColumn) feeds[input];
  }

  long tensorBytes(int row) {
    long bytes = 0;
    for (Feed feed : feeds) {
      bytes += feed instanceof TensorColumn column ? column.bytes(row) : 0;
    }
    return bytes;
  }

  @Override
  public boolean isNull(int input, int row) {
    return feeds[input].isNull(row);
  }

  @Override
  public TensorType type(int input, int row) {
    return tensors(input).type(row);
  }

  @Override
  public long number(int input, int row) {
    return ((NumberColumn) feeds[input]).number(row);
  }

  @Override
  public Object value(int input, int row) {
    return ((ValueColumn) feeds[input]).value(row);
  }
}
