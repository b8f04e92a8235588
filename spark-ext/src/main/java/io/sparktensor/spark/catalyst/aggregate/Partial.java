package io.sparktensor.spark.catalyst.aggregate;

import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;

/**
 * What the device made of some rows of one type.
 *
 * @param parts borrowed, little-endian memory, which is empty if the dtype has no use for the part
 */
public record Partial(TensorType type, int rows, Map<Part, ByteBuffer> parts) {
  ByteBuffer get(Part part) {
    return Objects.requireNonNull(parts.get(part));
  }
}
