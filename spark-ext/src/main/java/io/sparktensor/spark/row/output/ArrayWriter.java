package io.sparktensor.spark.row.output;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.util.List;
import org.apache.spark.unsafe.Platform;

/** Writes a tensor of rank 1 or more as SQL arrays, in the layout of {@link UnsafeArrayData}. */
final class ArrayWriter implements ResultWriter {
  /** The bytes of one array on each axis, with all that it holds. */
  private final long[] sizes = new long[Shape.MAX_RANK];

  private final DType element;

  ArrayWriter(DType element) {
    this.element = element;
  }

  @Override
  public void write(List<TensorColumn> parts, int row, OutputRow output, int field) {
    TensorColumn column = parts.get(0);
    TensorType type = column.type(row);
    long elementBytes = element.bytes();
    for (int axis = type.shape().rank() - 1; axis >= 0; axis--) {
      long length = type.shape().length(axis);
      long size = UnsafeLayout.arrayBytes(length, elementBytes);
      // An empty tensor's other axes can multiply past a long; any size past 2 GiB is refused.
      sizes[axis] = Math.min(size, 1L << 31);
      elementBytes = Long.BYTES + sizes[axis];
    }
    long offset = output.reserve(field, sizes[0]);
    write(type, 0, column.address(row), output.buffer(), offset);
  }

  /** Returns the address of the first element not yet written. */
  private long write(TensorType type, int axis, long address, byte[] buffer, long offset) {
    int length = type.shape().length(axis);
    if (axis + 1 == type.shape().rank()) {
      long elements = UnsafeLayout.startArray(buffer, offset, length);
      return writeElements(type.dtype(), length, address, buffer, elements);
    }
    long next = address;
    long child = UnsafeLayout.startEvenArray(buffer, offset, length, sizes[axis + 1]);
    for (int index = 0; index < length; index++) {
      next = write(type, axis + 1, next, buffer, child);
      child += sizes[axis + 1];
    }
    return next;
  }

  private long writeElements(DType dtype, int length, long address, byte[] buffer, long offset) {
    long bytes = (long) length * element.bytes();
    if (bytes > 0) {
      Platform.putLong(buffer, offset + OutputRow.padded(bytes) - Long.BYTES, 0);
    }
    if (dtype != element) {
      Narrowing.copy(dtype, address, length, element, buffer, offset);
    } else if (dtype == DType.BOOL) {
      for (int index = 0; index < length; index++) {
        Platform.putBoolean(buffer, offset + index, Platform.getByte(null, address + index) != 0);
      }
    } else {
      Platform.copyMemory(null, address, buffer, offset, bytes);
    }
    return address + (long) length * dtype.bytes();
  }
}
