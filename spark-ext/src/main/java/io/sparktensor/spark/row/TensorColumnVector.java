package io.sparktensor.spark.row;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.image.ImageColumn;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.shim.FreedByReader;
import java.nio.charset.StandardCharsets;
import java.util.function.IntFunction;
import java.util.function.IntToLongFunction;
import java.util.function.Supplier;
import org.apache.spark.sql.execution.vectorized.OnHeapColumnVector;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.jspecify.annotations.Nullable;

/** Shows a {@link TensorColumn} to Spark as a struct vector, without a copy. */
public final class TensorColumnVector extends ReadOnlyVector implements FreedByReader {
  /** The array that some rows were cut from, as errors name it, and each row's index in it. */
  public record Origin(String array, IntToLongFunction indices) {}

  private final int rows;
  private final IntFunction<@Nullable TensorType> types;
  private final Supplier<TensorColumn> reader;
  private final ColumnVector[] children;
  private @Nullable TensorColumn column;
  private @Nullable ImageColumn images;
  private @Nullable Origin origin;
  private boolean closed;
  private String description = "a tensor";

  /** Takes {@code column}. {@code fields} are some of the tensor's fields, in any order. */
  public TensorColumnVector(TensorColumn column, StructType fields) {
    this(column.rows(), row -> column.isNull(row) ? null : column.type(row), () -> column, fields);
    this.column = column;
  }

  private TensorColumnVector(
      int rows,
      IntFunction<@Nullable TensorType> types,
      Supplier<TensorColumn> reader,
      StructType fields) {
    super(fields, rows);
    this.rows = rows;
    this.types = types;
    this.reader = reader;
    this.children = new ColumnVector[fields.size()];
  }

  /** Takes the results of a function, which errors then name. */
  public static TensorColumnVector ofResults(TensorColumn column, String function) {
    TensorColumnVector vector = new TensorColumnVector(column, TensorSchema.TYPE);
    vector.description = function + ": the result";
    return vector;
  }

  /**
   * Returns rows that call {@code reader} when their data is first asked for, and takes its column.
   * Spark prunes a struct's fields only for Parquet and ORC, so this is what keeps a query of
   * shapes from reading the data.
   */
  public static TensorColumnVector deferred(
      IntFunction<@Nullable TensorType> types,
      int rows,
      Supplier<TensorColumn> reader,
      StructType fields) {
    return new TensorColumnVector(rows, types, reader, fields);
  }

  /**
   * Takes {@code images}. Our operator takes them as they are; for any other reader the host
   * decodes them.
   */
  public static TensorColumnVector ofImages(
      ImageColumn images, HostMemory memory, StructType fields) {
    TensorColumnVector vector =
        deferred(images::type, images.rows(), () -> images.decodedOnHost(memory), fields);
    vector.images = images;
    return vector;
  }

  /** Notes the rows' {@link Origin}, and returns this vector. */
  public TensorColumnVector from(String array, IntToLongFunction indices) {
    origin = new Origin(array, indices);
    return this;
  }

  public @Nullable Origin origin() {
    return origin;
  }

  /** Returns the rows as a reader of images left them, if one did. The caller borrows them. */
  public @Nullable ImageColumn images() {
    return images;
  }

  /** Returns the tensors, which the caller borrows until this vector is closed. */
  public TensorColumn column() {
    if (closed) {
      throw new IllegalStateException("the batch that held these tensors is closed");
    }
    if (column == null) {
      column = reader.get();
    }
    return column;
  }

  /** The task may end, and close this, while a consumer's own thread is here. */
  private synchronized byte[] copy(int row) {
    TensorColumn tensors;
    try {
      tensors = column();
    } catch (TensorException e) {
      // The reader may be inside try_tensor, which must not take a damaged file for a bad row.
      throw new TaskError(e);
    }
    return tensors.copy(row, description).data();
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (images != null) {
      images.close();
    }
    if (column != null) {
      column.close();
    }
  }

  @Override
  public boolean isNullAt(int row) {
    return types.apply(row) == null;
  }

  @Override
  public ColumnVector getChild(int ordinal) {
    if (children[ordinal] == null) {
      StructField field = ((StructType) dataType()).apply(ordinal);
      children[ordinal] =
          field.name().equals(TensorSchema.DATA)
              ? new DataVector()
              : dtypesOrShapes(field.dataType());
    }
    return children[ordinal];
  }

  private ColumnVector dtypesOrShapes(DataType field) {
    OnHeapColumnVector vector = new OnHeapColumnVector(rows, field);
    for (int row = 0; row < rows; row++) {
      TensorType type = types.apply(row);
      if (type == null) {
        vector.appendNull();
      } else if (row > 0 && type.equals(types.apply(row - 1))) {
        vector.putArray(
            vector.appendNotNull(), vector.getArrayOffset(row - 1), vector.getArrayLength(row - 1));
      } else if (field instanceof ArrayType) {
        vector.appendArray(type.shape().rank());
        vector.arrayData().appendInts(type.shape().rank(), type.shape().toInts(), 0);
      } else {
        byte[] name = type.dtype().toString().getBytes(StandardCharsets.US_ASCII);
        vector.appendByteArray(name, 0, name.length);
      }
    }
    return vector;
  }

  private final class DataVector extends ReadOnlyVector {
    DataVector() {
      super(DataTypes.BinaryType, rows);
    }

    @Override
    public boolean isNullAt(int row) {
      return TensorColumnVector.this.isNullAt(row);
    }

    @Override
    public byte @Nullable [] getBinary(int row) {
      return isNullAt(row) ? null : copy(row);
    }
  }
}
