package io.sparktensor.spark.format.hdf5;

import io.sparktensor.gpu.bytes.ByteOrders;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.store.ChunkedArray;
import io.sparktensor.spark.format.store.Elements;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** A NetCDF variable that is shorter than its unlimited dimension. The rest is its fill value. */
final class PaddedArray implements ChunkedArray {
  /** NetCDF's default for floats. */
  private static final double FLOAT_FILL = 0x1.Ep122;

  private final ChunkedArray stored;
  private final long[] storedShape;
  private final byte[] fill;

  /** {@code fill} is in {@code order}, or is empty for NetCDF's default. */
  PaddedArray(ChunkedArray stored, long[] storedShape, byte[] fill, ByteOrder order) {
    this.stored = stored;
    this.storedShape = storedShape;
    this.fill = fill.length == 0 ? defaultFill(stored.chunkType().dtype()) : fill.clone();
    if (fill.length > 0 && order.equals(ByteOrder.BIG_ENDIAN)) {
      ByteOrders.swap(ByteBuffer.wrap(this.fill), fill.length);
    }
  }

  private static byte[] defaultFill(DType dtype) {
    long bits =
        switch (dtype) {
          case INT8, INT16, INT32 -> 1 - (1L << (Byte.SIZE * dtype.bytes() - 1));
          case INT64 -> Long.MIN_VALUE + 2;
          case UINT8, UINT16, UINT32 -> -1;
          case UINT64 -> -2;
          case FLOAT32 -> Float.floatToIntBits((float) FLOAT_FILL);
          case FLOAT64 -> Double.doubleToLongBits(FLOAT_FILL);
          case BOOL, FLOAT16, BFLOAT16 -> 0;
        };
    return Elements.of(dtype, bits);
  }

  @Override
  public TensorType chunkType() {
    return stored.chunkType();
  }

  @Override
  public void read(long[] position, byte[] target) throws IOException {
    stored.read(position, target);
    int[] lengths = chunkType().shape().toInts();
    int[] strides = Elements.strides(lengths, fill.length);
    for (int axis = 0; axis < lengths.length; axis++) {
      long kept = Math.max(0, storedShape[axis] - position[axis] * lengths[axis]);
      if (kept < lengths[axis]) {
        int[] rest = lengths.clone();
        rest[axis] -= (int) kept;
        Elements.copy(
            rest,
            fill.length,
            new Elements.Layout(Elements.wrap(fill), 0, new int[lengths.length]),
            new Elements.Layout(Elements.wrap(target), (int) kept * strides[axis], strides));
      }
    }
  }
}
