package io.sparktensor.spark.row.input;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.row.TensorSchema;
import java.nio.charset.StandardCharsets;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * Reads and checks a tensor struct. One without data is a NULL tensor, as is one built around a
 * NULL binary value or left by an outer join; data without a dtype or shape is an error.
 */
public final class StructReader implements TensorReader {
  /** Longer than any dtype's name, and short enough to quote in an error. */
  private static final int MAX_NAME_BYTES = 64;

  private final int dtypeField;
  private final int shapeField;
  private final int dataField;
  private final boolean longShape;
  private final ValueCursor whole = new ValueCursor();
  private final ValueCursor field = new ValueCursor();
  private final ByteRange name = new ByteRange();
  private final ByteRange data = new ByteRange();
  private byte[] lastName = new byte[0];
  private @Nullable TensorType lastType;

  public StructReader(StructType struct) {
    dtypeField = struct.fieldIndex("dtype");
    shapeField = struct.fieldIndex("shape");
    dataField = struct.fieldIndex("data");
    longShape = !TensorSchema.isTensor(struct);
  }

  @Override
  public @Nullable TensorType read(ValueCursor cell) {
    TensorColumn tensors = cell.tensors();
    if (tensors != null) {
      int row = cell.position();
      data.pointTo(null, tensors.address(row), tensors.bytes(row));
      return tensors.type(row);
    }
    cell.field(dataField, 3, field);
    if (field.isNull()) {
      return null;
    }
    field.binary(data);
    require(cell, dtypeField, "dtype").text(name);
    TensorType type = type(require(cell, shapeField, "shape").array());
    type.requireBytes(data.length());
    return type;
  }

  /** Reads a field of a row, which it borrows. */
  public @Nullable TensorType read(InternalRow row, int ordinal) {
    whole.pointTo(row, ordinal);
    return whole.isNull() ? null : read(whole);
  }

  private ValueCursor require(ValueCursor struct, int ordinal, String fieldName) {
    struct.field(ordinal, 3, field);
    if (field.isNull()) {
      throw new TensorException("a tensor has data, but its " + fieldName + " is NULL");
    }
    return field;
  }

  private TensorType type(ArrayData shape) {
    if (lastType != null && name.holds(lastName) && equal(lastType.shape(), shape)) {
      return lastType;
    }
    long[] lengths = new long[shape.numElements()];
    for (int axis = 0; axis < lengths.length; axis++) {
      if (shape.isNullAt(axis)) {
        throw new TensorException("a tensor's shape has NULL as the length of axis " + axis);
      }
      lengths[axis] = length(shape, axis);
    }
    byte[] text = name.head(MAX_NAME_BYTES);
    DType dtype = DType.of(new String(text, StandardCharsets.UTF_8));
    lastType = new TensorType(dtype, Shape.ofLongs(lengths));
    lastName = text;
    return lastType;
  }

  private long length(ArrayData shape, int axis) {
    return longShape ? shape.getLong(axis) : shape.getInt(axis);
  }

  private boolean equal(Shape known, ArrayData shape) {
    if (shape.numElements() != known.rank()) {
      return false;
    }
    for (int axis = 0; axis < known.rank(); axis++) {
      if (shape.isNullAt(axis) || length(shape, axis) != known.length(axis)) {
        return false;
      }
    }
    return true;
  }

  @Override
  public void copyTo(@Nullable Object base, long offset) {
    data.copyTo(base, offset);
  }
}
