package io.sparktensor.gpu.batch;

import java.util.List;

/** Rows to compute on. A caller may carry more in its own implementation. */
public interface Batch extends AutoCloseable {
  /** Bounds the row table where tensors are tiny or empty. */
  int MAX_ROWS = 1 << 16;

  /** Returns a batch that is only its columns, which it takes. */
  static Batch of(int rows, List<BatchColumn> columns) {
    record Plain(int rows, List<BatchColumn> columns) implements Batch {}
    return new Plain(rows, columns);
  }

  int rows();

  /** Returns the inputs, in the order of the formulas' ordinals. */
  List<BatchColumn> columns();

  @Override
  default void close() {
    columns().forEach(BatchColumn::close);
  }
}
