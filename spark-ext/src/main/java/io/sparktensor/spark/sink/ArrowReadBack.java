package io.sparktensor.spark.sink;

import io.sparktensor.gpu.bytes.ByteSource;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.spark.format.arrow.IpcFile;
import io.sparktensor.spark.row.TensorSchema;
import io.sparktensor.spark.row.arrow.IpcRows;
import io.sparktensor.spark.row.input.SqlNumbers;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.apache.spark.TaskContext;
import org.apache.spark.sql.catalyst.expressions.UnsafeProjection;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DecimalType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarBatch;

/** Recovers the rows of an Arrow file that was begun with the wrong schema. */
final class ArrowReadBack {
  /** Of a row without its tensors. No value within it can pass the reader's limit. */
  static final int MAX_OTHER_BYTES = 64 << 20;

  /** Well within the reader's limit, where a map counts twice. */
  private static final int MAX_DEPTH = 16;

  private static final long BATCH_BYTES = 4 << 20;

  /** Shared, because a pool keeps its slabs. */
  private static final HostMemory MEMORY = new HostMemory();

  private static final Set<DataType> EXACT_TYPES =
      Set.of(
          DataTypes.StringType,
          DataTypes.BinaryType,
          DataTypes.DateType,
          DataTypes.TimestampType,
          DataTypes.TimestampNTZType);

  private ArrowReadBack() {}

  /** Tells whether rows of this schema come back with the same types and values. */
  static boolean isExact(StructType schema) {
    return Arrays.stream(schema.fields())
        .map(StructField::dataType)
        .allMatch(type -> TensorSchema.isTensor(type) || isExact(type, 0));
  }

  private static boolean isExact(DataType type, int depth) {
    // The reader checks a nested tensor and puts its fields in order; the writer does neither.
    if (depth > MAX_DEPTH || TensorSchema.isReadable(type)) {
      return false;
    }
    if (type instanceof ArrayType array) {
      return isExact(array.elementType(), depth + 1);
    }
    if (type instanceof MapType map) {
      return isExact(map.keyType(), depth + 1) && isExact(map.valueType(), depth + 1);
    }
    if (type instanceof StructType struct) {
      return struct.size() > 0
          && Arrays.stream(struct.fields()).allMatch(field -> isExact(field.dataType(), depth + 1));
    }
    if (type instanceof DecimalType decimal) {
      return decimal.scale() >= 0;
    }
    return SqlNumbers.isElement(type) || EXACT_TYPES.contains(type);
  }

  /** Appends the rows of a finished file to {@code target}, in order. */
  static void copy(OutputFile file, StructType schema, SpilledRows target) throws IOException {
    // A struct without data was written as NULL, whatever its column promised.
    StructType nullable = schema.asNullable();
    UnsafeProjection toUnsafe = UnsafeProjection.create(nullable);
    try (ByteSource bytes = file.read();
        IpcRows rows =
            new IpcRows(
                new IpcFile(bytes),
                new IpcRows.Request(
                    "the file being written",
                    nullable,
                    0,
                    bytes.size(),
                    BATCH_BYTES,
                    /* eager= */ true),
                MEMORY)) {
      for (int count = rows.advance(); count > 0; count = rows.advance()) {
        TaskContext.get().killTaskIfInterrupted();
        try (Scope scope = new Scope()) {
          List<ColumnVector> vectors = rows.vectors();
          ColumnarBatch batch =
              scope.own(new ColumnarBatch(vectors.toArray(ColumnVector[]::new), count));
          for (int row = 0; row < count; row++) {
            target.add(toUnsafe.apply(batch.getRow(row)));
          }
        }
      }
    }
  }
}
