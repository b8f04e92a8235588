package io.sparktensor.spark.row.input;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.spark.row.TensorColumnVector;
import java.nio.ByteBuffer;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.expressions.UnsafeRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.execution.vectorized.OffHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.unsafe.Platform;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Where one value lies: in a field of a row, or in a vector. It is pointed at each row in turn. */
final class ValueCursor {

  private final UnsafeArrayData reusedArray = new UnsafeArrayData();
  private UnsafeRow reusedStruct = new UnsafeRow(0);
  private InternalRow row = InternalRow.empty();
  private @Nullable ColumnVector vector;
  private int position;

  void pointTo(InternalRow row, int ordinal) {
    this.row = row;
    this.vector = null;
    this.position = ordinal;
  }

  void pointTo(ColumnVector vector, int index) {
    this.vector = vector;
    this.position = index;
  }

  /**
   * Points {@code field} at a field of the struct in this cell, which has {@code fields} of them.
   */
  void field(int ordinal, int fields, ValueCursor field) {
    if (vector != null) {
      field.pointTo(vector.getChild(ordinal), position);
    } else if (row instanceof UnsafeRow unsafe) {
      if (reusedStruct.numFields() != fields) {
        reusedStruct = new UnsafeRow(fields);
      }
      reusedStruct.pointTo(unsafe.getBaseObject(), start(unsafe), length(unsafe));
      field.pointTo(reusedStruct, ordinal);
    } else {
      field.pointTo(row.getStruct(position, fields), ordinal);
    }
  }

  boolean isNull() {
    return vector != null ? vector.isNullAt(position) : row.isNullAt(position);
  }

  /** Returns the column of which this cell is row {@link #position}, if it is one of ours. */
  @Nullable TensorColumn tensors() {
    return vector instanceof TensorColumnVector tensors ? tensors.column() : null;
  }

  int position() {
    return position;
  }

  /** Returns the array, which is good until this cell moves. */
  ArrayData array() {
    if (vector != null) {
      return vector.getArray(position);
    }
    if (row instanceof UnsafeRow unsafe) {
      reusedArray.pointTo(unsafe.getBaseObject(), start(unsafe), length(unsafe));
      return reusedArray;
    }
    return row.getArray(position);
  }

  /** Tells whether the elements of arrays nested this deep might be NULL, without reading them. */
  boolean mayHoldNullsAt(int depth) {
    ColumnVector elements = vector;
    for (int level = 0; level < depth; level++) {
      elements = elements instanceof WritableColumnVector arrays ? arrays.arrayData() : null;
    }
    return elements == null || elements.hasNull();
  }

  Decimal decimal(DecimalType type) {
    return vector != null
        ? vector.getDecimal(position, type.precision(), type.scale())
        : row.getDecimal(position, type.precision(), type.scale());
  }

  /** Points {@code span} at this cell's text. */
  void text(ByteRange span) {
    if (!inPlace(span)) {
      UTF8String text =
          vector != null ? vector.getUTF8String(position) : row.getUTF8String(position);
      span.pointTo(text.getBaseObject(), text.getBaseOffset(), text.numBytes());
    }
  }

  /** Points {@code span} at this cell's binary value. */
  void binary(ByteRange span) {
    if (!inPlace(span)) {
      byte[] bytes = vector != null ? vector.getBinary(position) : row.getBinary(position);
      span.pointTo(bytes, Platform.BYTE_ARRAY_OFFSET, bytes.length);
    }
  }

  /** Finds the bytes where they lie, since {@code getBinary} copies them. */
  private boolean inPlace(ByteRange span) {
    if (vector == null && row instanceof UnsafeRow unsafe) {
      span.pointTo(unsafe.getBaseObject(), start(unsafe), length(unsafe));
      return true;
    }
    if (!(vector instanceof WritableColumnVector cells) || cells.hasDictionary()) {
      return false;
    }
    int start = cells.getArrayOffset(position);
    int length = cells.getArrayLength(position);
    if (cells.arrayData() instanceof OffHeapColumnVector bytes) {
      span.pointTo(null, bytes.valuesNativeAddress() + start, length);
      return true;
    }
    if (cells.arrayData() instanceof OnHeapColumnVector bytes) {
      ByteBuffer view = bytes.getByteBuffer(start, length);
      long offset = (long) Platform.BYTE_ARRAY_OFFSET + view.arrayOffset() + view.position();
      span.pointTo(view.array(), offset, length);
      return true;
    }
    return false;
  }

  // A variable-length field's word holds its offset in the high half and its length in the low.
  private long start(UnsafeRow unsafe) {
    return unsafe.getBaseOffset() + (unsafe.getLong(position) >>> 32);
  }

  private int length(UnsafeRow unsafe) {
    return (int) unsafe.getLong(position);
  }
}
