package io.sparktensor.gpu.aggregate;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.util.Map;
import java.util.Objects;

/**
 * What the device made of a run of rows of one type.
 *
 * @param parts borrowed columns, whose row {@code run} is empty if the dtype has no use for the
 *     part
 */
public record Partial(TensorType type, int rows, Map<PartialKind, TensorColumn> parts, int run) {
  ByteBuffer get(PartialKind part) {
    return Objects.requireNonNull(parts.get(part)).elements(run);
  }
}
