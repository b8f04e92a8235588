package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.image.ImageColumnBuilder;
import io.sparktensor.gpu.image.ImageFile;
import io.sparktensor.gpu.step.HostStep;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import java.util.Map;

/**
 * Runs a {@link HostStep} on the caller's thread, into the memory that the device reads fastest. A
 * JPEG that the device can decode is only packed for it.
 */
record HostRunner(HostStep step, Context context, Options options, Metrics metrics)
    implements StepRunner {
  @Override
  public Started start(BatchValues values) {
    // Packing adds each file's tables, which should not cost a batch a second piece.
    long spare = options.isWholeBatch() || context.jpegBytes() == 0 ? 0 : options.batchBytes() / 4;
    long most = options.batchBytes() + spare;
    try (ImageColumnBuilder results =
        new ImageColumnBuilder(context.memory(), options.isWholeBatch() ? 0 : most)) {
      TensorColumnBuilder tensors = results.tensors();
      // Stopping while another such row still fits keeps the buffer from growing by a copy.
      long largest = 0;
      for (int row = 0; row < values.rows() && tensors.bytes() + largest <= most; row++) {
        int before = tensors.bytes();
        try {
          if (!add(values, row, results)) {
            break;
          }
        } catch (TensorException e) {
          if (row == 0) {
            throw e;
          }
          break;
        }
        largest = Math.max(largest, tensors.bytes() - before);
      }
      return new Finished(tensors.rows(), Map.of(step.output(), results.build()));
    }
  }

  /** Returns false if the row's result does not fit. */
  private boolean add(BatchValues values, int row, ImageColumnBuilder results) {
    TensorColumn input = (TensorColumn) values.get(step.input());
    ImageFile image = step.image(input, values, row);
    if (image != null && results.tryPack(image, context.jpegBytes()) != null) {
      return true;
    }
    HeapTensor result = image != null ? image.decode() : step.apply(input, values, row);
    if (result != null && !results.tensors().fits(result.data().length)) {
      return false;
    }
    results.tensors().append(result);
    metrics.add(Metric.IMAGES_ON_HOST, image == null ? 0 : 1);
    return true;
  }
}
