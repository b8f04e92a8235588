package io.sparktensor.gpu.testing;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorText;
import io.sparktensor.kernels.ir.TensorType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.LongToDoubleFunction;
import java.util.function.LongUnaryOperator;

/** A tensor on the heap. */
public record Cell(TensorType type, ByteBuffer data) {
  /** Makes a tensor from each element's stored bits. */
  public static Cell ofBits(DType dtype, Shape shape, LongUnaryOperator bits) {
    TensorType type = new TensorType(dtype, shape);
    ByteBuffer data = ByteBuffer.allocate(type.bytes()).order(ByteOrder.LITTLE_ENDIAN);
    for (int i = 0; i < shape.size(); i++) {
      long element = bits.applyAsLong(i);
      for (int at = 0; at < dtype.bytes(); at++) {
        data.put((byte) (element >> (8 * at)));
      }
    }
    return new Cell(type, data.flip());
  }

  public static Cell of(DType dtype, Shape shape, LongToDoubleFunction value) {
    return ofBits(
        dtype,
        shape,
        i ->
            dtype.isFloat()
                ? Elements.floatBits(dtype, value.applyAsDouble(i))
                : (long) value.applyAsDouble(i));
  }

  public static Cell vector(DType dtype, double... values) {
    return of(dtype, Shape.of(values.length), i -> values[(int) i]);
  }

  public static Cell read(TensorColumn column, int row) {
    if (column.isNull(row)) {
      return null;
    }
    byte[] bytes = new byte[column.bytes(row)];
    column.data().getBytes(column.offset(row), bytes);
    return new Cell(column.type(row), ByteBuffer.wrap(bytes).order(ByteOrder.LITTLE_ENDIAN));
  }

  public long bits(int index) {
    return Elements.bits(type.dtype(), data, index);
  }

  public double get(int index) {
    return Elements.toDouble(type.dtype(), bits(index));
  }

  @Override
  public String toString() {
    return TensorText.of(type, data);
  }
}
