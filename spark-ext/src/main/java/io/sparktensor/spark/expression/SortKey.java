package io.sparktensor.spark.expression;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.HeapTensor;
import io.sparktensor.spark.row.TaskError;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.input.HeapTensors;
import java.util.List;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.Expression;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.SpecializedGetters;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.catalyst.util.GenericArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;
import scala.collection.immutable.Seq;

/** A value with each tensor in it, at any depth, replaced by its {@link SortableBytes}. */
public final class SortKey extends InterpretedExpression {
  private static final long serialVersionUID = 1L;

  private final Expression value;

  public SortKey(Expression value) {
    this.value = value;
  }

  /** Returns what sorts as the value should: the value itself, unless it holds a tensor. */
  public static Expression of(Expression value) {
    return holdsTensor(value.dataType()) ? new SortKey(value) : value;
  }

  public static boolean holdsTensor(DataType type) {
    return type.existsRecursively(TensorSchema::isReadable);
  }

  @Override
  public DataType dataType() {
    return keyType(value.dataType());
  }

  private static DataType keyType(DataType type) {
    if (TensorSchema.isReadable(type)) {
      return DataTypes.BinaryType;
    }
    if (type instanceof ArrayType array) {
      return DataTypes.createArrayType(keyType(array.elementType()));
    }
    if (!(type instanceof StructType struct)) {
      return type;
    }
    StructType keys = new StructType();
    for (StructField field : struct.fields()) {
      keys = keys.add(field.name(), keyType(field.dataType()));
    }
    return keys;
  }

  @Override
  public boolean foldable() {
    return value.foldable();
  }

  @Override
  public @Nullable Object eval(InternalRow input) {
    try {
      return key(value.eval(input), value.dataType());
    } catch (TensorException e) {
      throw TaskError.inCall(e.in("comparing tensors"));
    }
  }

  private static @Nullable Object key(@Nullable Object value, DataType type) {
    if (value == null || !holdsTensor(type)) {
      return InternalRow.copyValue(value);
    }
    if (TensorSchema.isReadable(type)) {
      HeapTensor tensor = HeapTensors.read(value, type);
      return tensor == null ? null : SortableBytes.of(tensor);
    }
    SpecializedGetters parts = (SpecializedGetters) value;
    @Nullable Object[] keys =
        new Object
            [value instanceof ArrayData array ? array.numElements() : ((StructType) type).size()];
    for (int index = 0; index < keys.length; index++) {
      DataType part =
          type instanceof ArrayType array
              ? array.elementType()
              : ((StructType) type).apply(index).dataType();
      keys[index] = parts.isNullAt(index) ? null : key(parts.get(index, part), part);
    }
    return type instanceof ArrayType ? new GenericArrayData(keys) : new GenericInternalRow(keys);
  }

  @Override
  public String prettyName() {
    return "tensor_values";
  }

  @Override
  protected Expression withChildren(Seq<Expression> children) {
    return new SortKey(children.head());
  }

  @Override
  public List<Object> fields() {
    return List.of(value);
  }
}
