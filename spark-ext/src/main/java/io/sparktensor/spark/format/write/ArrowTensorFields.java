package io.sparktensor.spark.format.write;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.TensorType;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.apache.arrow.vector.types.FloatingPointPrecision;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.FieldType;

/** The fields of Arrow's two canonical tensor types. */
final class ArrowTensorFields {
  private ArrowTensorFields() {}

  static Field fixedShape(String name, TensorType type) {
    String parameters = "{\"shape\":" + Arrays.toString(type.shape().toInts()) + "}";
    return new Field(
        name,
        extension(
            "arrow.fixed_shape_tensor",
            parameters,
            new ArrowType.FixedSizeList(type.shape().size()),
            type.dtype()),
        items(type.dtype()));
  }

  static Field variableShape(String name, DType dtype, int rank) {
    return new Field(
        name,
        extension("arrow.variable_shape_tensor", "{}", ArrowType.Struct.INSTANCE, dtype),
        List.of(
            new Field("data", FieldType.nullable(ArrowType.List.INSTANCE), items(dtype)),
            new Field(
                "shape",
                FieldType.nullable(new ArrowType.FixedSizeList(rank)),
                items(DType.INT32))));
  }

  private static FieldType extension(
      String extension, String parameters, ArrowType storage, DType dtype) {
    Map<String, String> metadata = new TreeMap<>();
    metadata.put(ArrowType.ExtensionType.EXTENSION_METADATA_KEY_NAME, extension);
    metadata.put(ArrowType.ExtensionType.EXTENSION_METADATA_KEY_METADATA, parameters);
    if (dtype == DType.BFLOAT16) {
      metadata.put("sparktensor.dtype", dtype.toString());
    }
    return new FieldType(true, storage, null, metadata);
  }

  private static List<Field> items(DType dtype) {
    int bits = dtype.bytes() * Byte.SIZE;
    ArrowType type =
        switch (dtype) {
          case BOOL -> ArrowType.Bool.INSTANCE;
          case INT8, INT16, INT32, INT64 -> new ArrowType.Int(bits, true);
          // Arrow has no bfloat16, so its bits are stored as they are.
          case UINT8, UINT16, UINT32, UINT64, BFLOAT16 -> new ArrowType.Int(bits, false);
          case FLOAT16 -> new ArrowType.FloatingPoint(FloatingPointPrecision.HALF);
          case FLOAT32 -> new ArrowType.FloatingPoint(FloatingPointPrecision.SINGLE);
          case FLOAT64 -> new ArrowType.FloatingPoint(FloatingPointPrecision.DOUBLE);
        };
    return List.of(Field.nullable("item", type));
  }
}
