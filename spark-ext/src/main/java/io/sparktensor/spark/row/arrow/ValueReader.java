package io.sparktensor.spark.row.arrow;

import io.sparktensor.spark.format.arrow.RecordBatch;
import java.io.IOException;
import java.util.Arrays;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.BooleanType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.DatetimeType;
import org.apache.spark.sql.types.MapType;
import org.apache.spark.sql.types.NullType;
import org.apache.spark.sql.types.NumericType;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;

/** Reads a column that is not of tensors. */
final class ValueReader implements ColumnReader {
  private static final int FIRST_CAPACITY = 64;

  private final int position;
  private final DataType type;
  private final Decoders decoders;
  private final long batchBytes;
  private Decoder decoder = Decoders.NULLS;
  private OnHeapColumnVector vector;
  private long bytes;

  ValueReader(int position, DataType type, Decoders decoders, long batchBytes) {
    this.position = position;
    this.type = type;
    this.decoders = decoders;
    this.batchBytes = batchBytes;
    this.vector = new OnHeapColumnVector(FIRST_CAPACITY, storable(type));
  }

  /** Before Spark 4.1 no vector can be of the type of NULL, so booleans hold those NULLs. */
  private static DataType storable(DataType type) {
    if (type instanceof ArrayType array) {
      return DataTypes.createArrayType(storable(array.elementType()));
    }
    if (type instanceof MapType map) {
      return DataTypes.createMapType(storable(map.keyType()), storable(map.valueType()));
    }
    if (type instanceof StructType struct) {
      return new StructType(
          Arrays.stream(struct.fields())
              .map(
                  field ->
                      DataTypes.createStructField(field.name(), storable(field.dataType()), true))
              .toArray(StructField[]::new));
    }
    return type instanceof NullType ? DataTypes.BooleanType : type;
  }

  @Override
  public void bind(RecordBatch batch) throws IOException {
    if (position != SqlTypes.MISSING) {
      decoder = decoders.of(batch.column(position), type);
    }
  }

  /** Tells whether the values are so small that the limit on a batch's rows is enough. */
  private boolean isBounded() {
    return position == SqlTypes.MISSING
        || type instanceof NumericType
        || type instanceof BooleanType
        || type instanceof DatetimeType;
  }

  @Override
  public long room(long row) {
    if (isBounded()) {
      return Long.MAX_VALUE;
    }
    return bytes < batchBytes ? 1 : 0;
  }

  @Override
  public void append(long row, int count) throws IOException {
    if (isBounded()) {
      decoder.appendAll(row, count, vector);
      return;
    }
    for (int added = 0; added < count; added++) {
      bytes += decoders.append(decoder, row + added, vector);
    }
  }

  @Override
  public ColumnVector finish() {
    ColumnVector full = vector;
    vector =
        new OnHeapColumnVector(
            Math.max(FIRST_CAPACITY, vector.getElementsAppended()), full.dataType());
    bytes = 0;
    return full;
  }
}
