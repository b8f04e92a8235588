package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.TensorException;
import java.util.function.LongFunction;

/**
 * A condition on a tensor's elements, which only the device sees. The kernels stay in bounds either
 * way; the host looks at {@code offender} afterwards and refuses the row.
 *
 * @param offender an int64 of rank 0: the bits of an element that breaks the condition, or {@link
 *     #NONE}
 * @param error makes the error for those bits
 */
public record Check(Node offender, LongFunction<TensorException> error) {
  public static final long NONE = Long.MIN_VALUE;
}
