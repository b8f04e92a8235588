package io.sparktensor.spark.row.output;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.ir.Shape;
import java.util.List;
import org.apache.spark.unsafe.Platform;

/** Writes the coordinates of a mask's true elements as an array of arrays. */
final class IndicesWriter implements ResultWriter {
  @Override
  public void write(List<TensorColumn> parts, int row, OutputRow output, int field) {
    TensorColumn column = parts.get(0);
    Shape shape = column.type(row).shape();
    long mask = column.address(row);
    int count = 0;
    for (int position = 0; position < shape.size(); position++) {
      count += Platform.getByte(null, mask + position) == 0 ? 0 : 1;
    }
    long bytes = UnsafeLayout.arrayBytes(shape.rank(), Integer.BYTES);
    long offset = output.reserve(field, UnsafeLayout.arrayBytes(count, Long.BYTES) + count * bytes);
    long next = UnsafeLayout.startEvenArray(output.buffer(), offset, count, bytes);
    int[] coordinates = new int[shape.rank()];
    for (int position = 0; position < shape.size(); position++) {
      if (Platform.getByte(null, mask + position) != 0) {
        int rest = position;
        for (int axis = coordinates.length - 1; axis >= 0; axis--) {
          coordinates[axis] = rest % shape.length(axis);
          rest /= shape.length(axis);
        }
        UnsafeLayout.putIntegers(output.buffer(), next, coordinates);
        next += bytes;
      }
    }
  }
}
