package io.sparktensor.spark.row;

import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.shim.FreedByReader;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.IntFunction;
import java.util.function.Supplier;
import org.apache.commons.lang3.exception.ExceptionUtils;
import org.apache.spark.SparkException;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.DataTypes;
import org.apache.spark.sql.types.StructField;
import org.apache.spark.sql.types.StructType;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** Shows a {@link TensorColumn} to Spark as a struct vector, without a copy. */
public final class TensorColumnVector extends ReadOnlyVector implements FreedByReader {
  private static final UTF8String[] DTYPE_NAMES =
      Arrays.stream(DType.values())
          .map(dtype -> UTF8String.fromString(dtype.toString()))
          .toArray(UTF8String[]::new);

  private final int rows;
  private final IntFunction<@Nullable TensorType> types;
  private final Supplier<TensorColumn> reader;
  private final ColumnVector[] children;
  private @Nullable TensorColumn column;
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
    super(fields);
    this.rows = rows;
    this.types = types;
    this.reader = reader;
    this.children = Arrays.stream(fields.fields()).map(this::child).toArray(ColumnVector[]::new);
  }

  /** Takes the results of a function, which errors then name. */
  public static TensorColumnVector ofResults(TensorColumn column, String function) {
    TensorColumnVector vector = new TensorColumnVector(column, TensorSchema.TYPE);
    vector.description = function + ": the result";
    return vector;
  }

  /**
   * Returns rows of one type that calls {@code reader} when their data is first asked for, and
   * takes its column. Spark prunes a struct's fields only for Parquet and ORC, so this is what
   * keeps a query of shapes from reading the data.
   */
  public static TensorColumnVector deferred(
      TensorType type, int rows, Supplier<TensorColumn> reader, StructType fields) {
    return new TensorColumnVector(rows, row -> type, reader, fields);
  }

  /** As the other {@code deferred}, for rows that each have their own type, or none if NULL. */
  public static TensorColumnVector deferred(
      IntFunction<@Nullable TensorType> types,
      int rows,
      Supplier<TensorColumn> reader,
      StructType fields) {
    return new TensorColumnVector(rows, types, reader, fields);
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
      throw ExceptionUtils.asRuntimeException(new SparkException(e.getMessage(), e));
    }
    return tensors.copy(row, description).data();
  }

  @Override
  public synchronized void close() {
    closed = true;
    if (column != null) {
      column.close();
    }
  }

  @Override
  public int numNulls() {
    int nulls = 0;
    for (int row = 0; row < rows; row++) {
      nulls += isNullAt(row) ? 1 : 0;
    }
    return nulls;
  }

  @Override
  public boolean isNullAt(int row) {
    return types.apply(row) == null;
  }

  @Override
  public ColumnVector getChild(int ordinal) {
    return children[ordinal];
  }

  private ColumnVector child(StructField field) {
    return switch (field.name()) {
      case TensorSchema.DTYPE -> new DTypes(field.dataType());
      case TensorSchema.SHAPE -> new Shapes(field.dataType());
      case TensorSchema.DATA -> new Cells(field.dataType());
      default -> throw new IllegalArgumentException("a tensor has no field " + field.name());
    };
  }

  private abstract class Field extends ReadOnlyVector {
    Field(DataType type) {
      super(type);
    }

    @Override
    public int numNulls() {
      return TensorColumnVector.this.numNulls();
    }

    @Override
    public boolean isNullAt(int row) {
      return TensorColumnVector.this.isNullAt(row);
    }
  }

  private final class DTypes extends Field {
    DTypes(DataType type) {
      super(type);
    }

    @Override
    @SuppressWarnings("EnumOrdinal") // The table is built from values().
    public @Nullable UTF8String getUTF8String(int row) {
      TensorType tensor = types.apply(row);
      return tensor == null ? null : DTYPE_NAMES[tensor.dtype().ordinal()];
    }
  }

  private final class Shapes extends Field {
    private final Lengths lengths = new Lengths();

    Shapes(DataType type) {
      super(type);
    }

    @Override
    public @Nullable ColumnarArray getArray(int row) {
      TensorType tensor = types.apply(row);
      return tensor == null
          ? null
          : new ColumnarArray(lengths, row * Shape.MAX_RANK, tensor.shape().rank());
    }
  }

  /** The elements of every shape, with {@link Shape#MAX_RANK} positions for each row. */
  private final class Lengths extends ReadOnlyVector {
    Lengths() {
      super(DataTypes.IntegerType);
    }

    @Override
    public int getInt(int position) {
      TensorType tensor = Objects.requireNonNull(types.apply(position / Shape.MAX_RANK));
      return tensor.shape().length(position % Shape.MAX_RANK);
    }
  }

  private final class Cells extends Field {
    Cells(DataType type) {
      super(type);
    }

    @Override
    public byte @Nullable [] getBinary(int row) {
      return isNullAt(row) ? null : copy(row);
    }
  }
}
