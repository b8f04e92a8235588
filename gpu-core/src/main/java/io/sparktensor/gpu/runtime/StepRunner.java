package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.batch.BatchColumn;
import io.sparktensor.kernels.TensorException;
import java.util.BitSet;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** Runs a step, or the steps that share a job, for one task. It holds no native memory. */
sealed interface StepRunner permits HostRunner, DeviceRunner {
  /** Work on the leading rows of some values. Closing waits for it, and releases its memory. */
  interface Started extends AutoCloseable {
    int rows();

    /** Gives {@code values} the results that lie on the host and are {@code needed}. */
    void addResults(BatchValues values, BitSet needed);

    /** Tells whether awaiting it has changed its values, so that the work must be done again. */
    default boolean isOutdated() {
      return false;
    }

    @Override
    void close();
  }

  /** Work that was done at once. It owns its results, by their values. */
  record Finished(int rows, Map<Integer, BatchColumn> results) implements Started {
    @Override
    public void addResults(BatchValues values, BitSet needed) {
      results.forEach((value, column) -> values.put(value, column.slice(0, values.rows())));
    }

    @Override
    public void close() {
      results.values().forEach(BatchColumn::close);
    }
  }

  /** The results from this row on are not to be used. */
  record RefusedRow(int row, TensorException error) {}

  /**
   * Starts on as many rows as fit a piece, and stops before one that a function refuses. Borrows
   * the values until the caller closes the result.
   *
   * @throws TensorException if the first row is refused
   */
  Started start(BatchValues values);

  /**
   * Waits for some work, and returns the first row that a check on the device refused, if any did.
   */
  default @Nullable RefusedRow await(Started work) {
    return null;
  }

  /** Tells whether to start the next piece while the last one runs. */
  default boolean canWorkAhead() {
    return false;
  }

  /**
   * Returns if the rows that were last started or awaited are worth another attempt, and else
   * throws. All that was started must have been closed.
   */
  default void recover(DeviceException failure) {
    throw failure;
  }
}
