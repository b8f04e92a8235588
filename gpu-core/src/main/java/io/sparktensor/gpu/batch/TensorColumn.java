package io.sparktensor.gpu.batch;

import io.sparktensor.gpu.memory.Heap;
import io.sparktensor.kernels.ir.HeapTensor;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import org.apache.arrow.memory.ArrowBuf;

/**
 * Tensors that lie in one Arrow buffer, each at a multiple of its element size. They lie in row
 * order, perhaps with gaps. The column holds one reference to the buffer until it is closed.
 */
public final class TensorColumn extends ColumnLayout {
  private final ArrowBuf data;
  private boolean closed;

  /** Takes one reference to {@code data}. */
  public TensorColumn(ArrowBuf data, ColumnLayout layout) {
    super(layout, 0, layout.rows());
    this.data = data;
  }

  public long address(int row) {
    return data.memoryAddress() + offset(row);
  }

  /** Returns the buffer, which the caller borrows. */
  public ArrowBuf data() {
    return data;
  }

  /** Returns a row's data in place, as a little-endian buffer. */
  public ByteBuffer elements(int row) {
    return data.nioBuffer(offset(row), bytes(row)).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Copies a row that is not NULL to the heap. {@code what} names it if it does not fit. */
  public HeapTensor copy(int row, String what) {
    byte[] bytes = Heap.allocate(bytes(row), what);
    data.getBytes(offset(row), bytes);
    return new HeapTensor(type(row), bytes);
  }

  /**
   * Returns other rows of the same buffer, as a column that outlives this one. The caller closes
   * it.
   */
  public TensorColumn view(ColumnLayout layout) {
    data.getReferenceManager().retain();
    return new TensorColumn(data, layout);
  }

  @Override
  public TensorColumn slice(int from, int rows) {
    return view(super.slice(from, rows));
  }

  @Override
  public void close() {
    if (!closed) {
      closed = true;
      data.close();
    }
  }
}
