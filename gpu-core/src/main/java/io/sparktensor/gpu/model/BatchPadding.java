package io.sparktensor.gpu.model;

import io.sparktensor.kernels.ir.TensorType;
import java.util.List;

/**
 * Chooses the size that a GPU's batch is filled up to. cuDNN plans each convolution anew when its
 * input's shape changes, so a batch keeps the size of the one before it. Thread-safe.
 */
final class BatchPadding {
  private List<TensorType> types = List.of();
  private int size;

  /** Returns a size between {@code rows} and {@code most}. */
  synchronized int size(List<TensorType> types, int rows, int most) {
    if (size < rows || size > most || !this.types.equals(types)) {
      this.types = types;
      size = Math.max(rows, Math.min(Integer.highestOneBit(2 * rows - 1), most));
    }
    return size;
  }
}
