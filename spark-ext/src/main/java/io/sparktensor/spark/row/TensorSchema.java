package io.sparktensor.spark.row;

import io.sparktensor.gpu.batch.ArrowTensors;
import io.sparktensor.kernels.ir.HeapTensor;
import java.util.Arrays;
import java.util.stream.Stream;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.unsafe.types.UTF8String;

/** The SQL type of a tensor. */
public final class TensorSchema {
  public static final String DTYPE = ArrowTensors.DTYPE;
  public static final String SHAPE = ArrowTensors.SHAPE;
  public static final String DATA = ArrowTensors.DATA;

  /** Everything is nullable, as Parquet makes it, so that the type survives a round trip. */
  public static final StructType TYPE =
      new StructType()
          .add(DTYPE, DataTypes.StringType)
          .add(SHAPE, DataTypes.createArrayType(DataTypes.IntegerType))
          .add(DATA, DataTypes.BinaryType);

  private TensorSchema() {}

  /** Tells whether a type has the three fields in any order and of any nullability. */
  public static boolean isTensor(DataType type) {
    return isReadable(type) && isPartOfTensor(type);
  }

  /**
   * As {@link #isTensor}, but the shape may be of BIGINT, which PySpark infers. Functions take
   * that.
   */
  public static boolean isReadable(DataType type) {
    return type instanceof StructType struct
        && struct.size() == TYPE.size()
        && Stream.of(struct.fieldNames()).distinct().count() == TYPE.size()
        && Arrays.stream(struct.fields())
            .allMatch(
                field ->
                    isField(field) || (field.name().equals(SHAPE) && isLongs(field.dataType())));
  }

  private static boolean isLongs(DataType type) {
    return type instanceof ArrayType array && array.elementType().equals(DataTypes.LongType);
  }

  /** Tells whether a type is a struct of some of the three fields, in any order. */
  public static boolean isPartOfTensor(DataType type) {
    return type instanceof StructType struct
        && Arrays.stream(struct.fields()).allMatch(TensorSchema::isField);
  }

  private static boolean isField(StructField field) {
    DataType type = field.dataType();
    return switch (field.name()) {
      case DTYPE -> type.equals(DataTypes.StringType);
      case SHAPE ->
          type instanceof ArrayType array && array.elementType().equals(DataTypes.IntegerType);
      case DATA -> type.equals(DataTypes.BinaryType);
      default -> false;
    };
  }

  /** Returns a value of {@link #TYPE}, which shares the tensor's data. */
  public static InternalRow struct(HeapTensor tensor) {
    return new GenericInternalRow(
        new Object[] {
          UTF8String.fromString(tensor.type().dtype().toString()),
          UnsafeArrayData.fromPrimitiveArray(tensor.type().shape().toInts()),
          tensor.data()
        });
  }
}
