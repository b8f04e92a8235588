package io.sparktensor.spark.source;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.column.TensorSchema;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;

/** The columns that a file of arrays gives. */
enum ArrayColumn {
  PATH,
  NAME,
  INDEX,
  TENSOR;

  static final StructType SCHEMA =
      new StructType()
          .add("path", DataTypes.StringType)
          .add("name", DataTypes.StringType)
          .add("index", DataTypes.LongType)
          .add("tensor", TensorSchema.TYPE);

  /** Finds the column that a field stands for. The field may be from the user's own schema. */
  static ArrayColumn of(StructField field) {
    for (ArrayColumn column : values()) {
      if (column.name().equalsIgnoreCase(field.name()) && column.accepts(field.dataType())) {
        return column;
      }
    }
    throw new TensorException(
        "a file of arrays or an image has no column %s; its schema is %s. If the columns came from another kind of file, option pathGlobFilter picks files"
            .formatted(field.toDDL(), SCHEMA.toDDL()));
  }

  private boolean accepts(DataType type) {
    return switch (this) {
      case PATH, NAME -> type.equals(DataTypes.StringType);
      case INDEX -> type.equals(DataTypes.LongType);
      case TENSOR -> TensorSchema.isPartOfTensor(type);
    };
  }
}
