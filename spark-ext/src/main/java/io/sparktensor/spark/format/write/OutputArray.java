package io.sparktensor.spark.format.write;

import io.sparktensor.gpu.npy.NpyEncoding;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.TensorType;
import java.io.IOException;
import java.io.OutputStream;
import java.util.stream.LongStream;

/** An array to be written: {@code rows} tensors of one type, stacked along a new first axis. */
public record OutputArray(String name, long rows, TensorType rowType, ElementWriter elements) {
  /** The array's bytes, row-major and little-endian. They may be asked for more than once. */
  public interface ElementWriter {
    void writeTo(OutputStream output) throws IOException;
  }

  DType dtype() {
    return rowType.dtype();
  }

  long[] shape() {
    return LongStream.concat(LongStream.of(rows), LongStream.of(rowType.shape().toLongs()))
        .toArray();
  }

  long bytes() {
    return rows * rowType.bytes();
  }

  /** Writes the array as a {@code .npy} file. Borrows {@code output}. */
  public void writeNpy(OutputStream output) throws IOException {
    output.write(NpyEncoding.header(dtype(), shape()));
    elements.writeTo(output);
  }
}
