package io.sparktensor.gpu.runtime;

import java.io.Serializable;

/**
 * How a task's work is cut and compiled. None of these changes a result, but for a model's
 * rounding.
 *
 * @param batchBytes how many bytes of input, and how many of output, one launch aims at
 * @param specializeAfterBytes how many bytes one shape moves before it gets a program of its own
 * @param modelBatchRows how many rows a model gets at once, or 0 to leave that to their size
 */
public record Options(long batchBytes, long specializeAfterBytes, int modelBatchRows)
    implements Serializable {
  public static final Options DEFAULT = new Options(8 << 20, 256 << 20);

  /** Asks for each batch in one job, which refuses results past 2 GiB. */
  public static final Options WHOLE_BATCH =
      new Options(Long.MAX_VALUE, DEFAULT.specializeAfterBytes);

  public Options(long batchBytes, long specializeAfterBytes) {
    this(batchBytes, specializeAfterBytes, 0);
  }

  boolean isWholeBatch() {
    return batchBytes == Long.MAX_VALUE;
  }
}
