package io.sparktensor.spark.format.write;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.TensorType;
import java.io.IOException;
import java.io.OutputStream;
import java.util.stream.LongStream;

/** An array to be written: {@code rows} tensors of one type, stacked along a new first axis. */
public record OutputArray(String name, long rows, TensorType rowType, Elements elements) {
  /** The array's bytes, row-major and little-endian. They may be asked for more than once. */
  public interface Elements {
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
}
