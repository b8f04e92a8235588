package io.sparktensor.spark.row.input;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import java.util.Arrays;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.DoubleType;
import org.apache.spark.sql.types.FloatType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.bitset.BitSetMethods;
import org.jspecify.annotations.Nullable;

/**
 * Reads nested SQL arrays of numbers or booleans as a tensor with an axis for each level, and a
 * decimal as one of rank 0.
 */
final class ArrayReader implements TensorReader {
  private final DataType elementType;
  private final DType dtype;
  private final int[] lengths;
  private final int[] lastLengths;
  private @Nullable TensorType lastType;
  private boolean mayHoldNulls;
  private ArrayData values = new UnsafeArrayData();

  ArrayReader(DataType type, @Nullable DType decimalsAs) {
    int rank = 0;
    DataType element = type;
    while (element instanceof ArrayType array) {
      element = array.elementType();
      rank++;
    }
    elementType = element;
    // Only array() has no element type, and NumPy makes an empty list float64.
    DType own = element instanceof NullType ? DType.FLOAT64 : SqlNumbers.dtype(element);
    dtype = decimalsAs == null ? own : decimalsAs;
    lengths = new int[rank];
    lastLengths = new int[rank];
  }

  @Override
  public TensorType read(ValueCursor cell) {
    values =
        elementType instanceof DecimalType decimal && lengths.length == 0
            ? new GenericArrayData(new Object[] {cell.decimal(decimal)})
            : cell.array();
    Arrays.fill(lengths, -1);
    mayHoldNulls = cell.mayHoldNullsAt(lengths.length);
    if (lengths.length > 0) {
      measure(values, 0);
    }
    for (int axis = 0; axis < lengths.length; axis++) {
      lengths[axis] = Math.max(lengths[axis], 0); // nothing lies below an empty array
    }
    if (lastType == null || !Arrays.equals(lengths, lastLengths)) {
      lastType = new TensorType(dtype, Shape.of(lengths));
      System.arraycopy(lengths, 0, lastLengths, 0, lengths.length);
    }
    return lastType;
  }

  private void measure(ArrayData array, int axis) {
    int length = array.numElements();
    if (lengths[axis] >= 0 && lengths[axis] != length) {
      throw new TensorException(
          "nested arrays must be rectangular, but axis %s has lengths %s and %s"
              .formatted(axis, lengths[axis], length));
    }
    lengths[axis] = length;
    boolean nested = axis + 1 < lengths.length;
    if (!nested
        && (!mayHoldNulls || (array instanceof UnsafeArrayData unsafe && !hasNulls(unsafe)))) {
      return;
    }
    for (int index = 0; index < length; index++) {
      if (array.isNullAt(index)) {
        throw new TensorException(
            "a tensor cannot hold NULL, but the array has one at index %s of axis %s"
                .formatted(index, axis));
      }
      if (nested) {
        measure(array.getArray(index), axis + 1);
      }
    }
  }

  private static boolean hasNulls(UnsafeArrayData array) {
    return BitSetMethods.anySet(
        array.getBaseObject(),
        array.getBaseOffset() + Long.BYTES,
        (array.numElements() + 63L) / 64);
  }

  @Override
  public void copyTo(@Nullable Object base, long offset) {
    copy(values, 0, base, offset);
  }

  /** Returns where the copy ends. */
  private long copy(ArrayData array, int axis, @Nullable Object base, long offset) {
    int length = array.numElements();
    if (axis + 1 < lengths.length) {
      long end = offset;
      for (int index = 0; index < length; index++) {
        end = copy(array.getArray(index), axis + 1, base, end);
      }
      return end;
    }
    long bytes = (long) length * dtype.bytes();
    if (array instanceof UnsafeArrayData unsafe && !(elementType instanceof DecimalType)) {
      long start = unsafe.getBaseOffset() + UnsafeArrayData.calculateHeaderPortionInBytes(length);
      Platform.copyMemory(unsafe.getBaseObject(), start, base, offset, bytes);
    } else if (elementType instanceof FloatType) {
      for (int index = 0; index < length; index++) {
        Platform.putFloat(base, offset + (long) index * Float.BYTES, array.getFloat(index));
      }
    } else if (elementType instanceof DoubleType) {
      for (int index = 0; index < length; index++) {
        Platform.putDouble(base, offset + (long) index * Double.BYTES, array.getDouble(index));
      }
    } else {
      for (int index = 0; index < length; index++) {
        put(array, index, base, offset + (long) index * dtype.bytes());
      }
    }
    return offset + bytes;
  }

  private void put(ArrayData array, int index, @Nullable Object base, long offset) {
    if (elementType instanceof DecimalType decimal && !dtype.isFloat()) {
      Decimal value = array.getDecimal(index, decimal.precision(), decimal.scale());
      Decimals.put(value, decimal, dtype, base, offset);
      return;
    }
    SqlNumbers.put(dtype, SqlNumbers.bits(array, index, elementType), base, offset);
  }
}
