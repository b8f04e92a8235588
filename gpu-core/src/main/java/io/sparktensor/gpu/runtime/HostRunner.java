package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.step.HostStep;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import java.util.BitSet;

/**
 * Runs a {@link HostStep} on the caller's thread, into the memory that the device reads fastest.
 */
record HostRunner(HostStep step, HostMemory memory, Options options) implements StepRunner {
  private record Finished(int output, TensorColumn results) implements Started {
    @Override
    public int rows() {
      return results.rows();
    }

    @Override
    public void addResults(BatchValues values, BitSet needed) {
      values.put(output, results.slice(0, values.rows()));
    }

    @Override
    public void close() {
      results.close();
    }
  }

  @Override
  public Started start(BatchValues values) {
    TensorColumn input = (TensorColumn) values.get(step.input());
    long expected = options.isWholeBatch() ? 0 : options.batchBytes();
    try (TensorColumnBuilder results = new TensorColumnBuilder(memory, expected)) {
      // Stopping while another such row still fits keeps the buffer from growing by a copy.
      long largest = 0;
      for (int row = 0;
          row < values.rows() && results.bytes() + largest <= options.batchBytes();
          row++) {
        HeapTensor result;
        try {
          result = step.apply(input, values, row);
        } catch (TensorException e) {
          if (row == 0) {
            throw e;
          }
          break;
        }
        if (result == null) {
          results.appendNull();
        } else if (results.fits(result.data().length)) {
          results.append(result);
          largest = Math.max(largest, result.data().length);
        } else {
          break;
        }
      }
      return new Finished(step.output(), results.build());
    }
  }
}
