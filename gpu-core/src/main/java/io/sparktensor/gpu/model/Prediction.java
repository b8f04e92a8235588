package io.sparktensor.gpu.model;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;

/** What a model made of one row. */
public interface Prediction {
  /** One output of one row. */
  record RowOutput(TensorType type, ByteBuffer data) {}

  /**
   * Returns an output that was asked for.
   *
   * @throws TensorException if the row has no such result
   */
  RowOutput output(String name);

  static Prediction failed(TensorException error) {
    return name -> {
      throw error;
    };
  }
}
