package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import java.io.Serializable;

/** The dtype and shape of a tensor that is held in memory, so that its bytes fit one cell. */
public record TensorType(DType dtype, Shape shape) implements Serializable {
  /**
   * Spark's rows and Arrow's binary cells end at 2 GiB; the margin is for what surrounds a cell.
   */
  public static final int MAX_BYTES = Integer.MAX_VALUE - (1 << 20);

  public TensorType {
    long bytes = (long) shape.size() * dtype.bytes();
    if (bytes > MAX_BYTES) {
      throw new TensorException(
          "%s %s takes %s bytes; a tensor holds at most %s"
              .formatted(dtype, shape, bytes, MAX_BYTES));
    }
  }

  public int bytes() {
    return shape.size() * dtype.bytes();
  }

  /** Checks that {@code length} bytes of data fill this type exactly. */
  public void requireBytes(long length) {
    if (length != bytes()) {
      throw new TensorException(
          "%s takes %s bytes, but the data has %s".formatted(this, bytes(), length));
    }
  }

  @Override
  public String toString() {
    return dtype + " " + shape;
  }
}
