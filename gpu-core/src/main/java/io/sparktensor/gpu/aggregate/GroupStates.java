package io.sparktensor.gpu.aggregate;

import io.sparktensor.kernels.ir.HeapTensor;

/** The states of one group: one for each statistic, by its position. */
public interface GroupStates {
  /** May keep the row. */
  void add(int statistic, HeapTensor row);

  void add(int statistic, Partial partial);
}
