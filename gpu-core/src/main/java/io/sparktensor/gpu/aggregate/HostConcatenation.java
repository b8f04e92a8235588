package io.sparktensor.gpu.aggregate;

import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.AxisSet;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.ops.Axes;
import io.sparktensor.kernels.ops.Concatenation;
import io.sparktensor.kernels.ops.Promotion;
import java.util.List;

/**
 * Joins any number of tensors on the heap, with the answers and errors of {@link Concatenation}.
 */
public final class HostConcatenation {
  private HostConcatenation() {}

  public static HeapTensor of(List<HeapTensor> tensors, long written) {
    Axes.of(written);
    Shape shape =
        Concatenation.shape(tensors.stream().map(t -> t.type().shape()).toList(), written);
    DType dtype = Promotion.common(tensors.stream().map(t -> t.type().dtype()).toList());
    TensorType type = new TensorType(dtype, shape);
    byte[] joined = Heap.allocate(type.bytes(), "the result");
    if (joined.length == 0) {
      return new HeapTensor(type, joined);
    }
    // Each tensor gives one run of bytes to each position on the axes before the joined one.
    int runs = new AxisSet(shape, (1 << Axes.resolve(written, shape)) - 1).size();
    int stride = joined.length / runs;
    int start = 0;
    for (HeapTensor tensor : tensors) {
      byte[] data = HostElements.widened(tensor, dtype).data();
      int bytes = data.length / runs;
      for (int run = 0; bytes > 0 && run < runs; run++) {
        System.arraycopy(data, run * bytes, joined, start + run * stride, bytes);
      }
      start += bytes;
    }
    return new HeapTensor(type, joined);
  }
}
