package io.sparktensor.gpu.runtime;

import io.sparktensor.kernels.TensorException;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** One task's values on their way through some steps, in the order of their rows. */
interface ValueStream extends Supplier<@Nullable BatchValues>, AutoCloseable {
  /** Returns the next piece, which has rows, or null at the end. The caller closes it. */
  @Override
  @Nullable BatchValues get();

  /** Tells whether this stream's own steps threw {@code error}, for the next row of its output. */
  boolean refused(TensorException error);

  /** Waits for what is in flight, and releases everything. */
  @Override
  void close();
}
