package io.sparktensor.spark.format.parquet;

import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.ir.TensorType;
import java.io.IOException;
import org.jspecify.annotations.Nullable;

/** The tensors of one column of one row group. Each row takes a call of each method, in order. */
public interface TensorRows {
  /** Moves to the next row and returns its type, or null for NULL. */
  @Nullable TensorType next() throws IOException;

  /** Adds the row, if it is not NULL, of the type that {@link #next} returned. */
  void copy(TensorType type, TensorColumnBuilder target, HostMemory memory) throws IOException;
}
