package io.sparktensor.spark.row;

import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/**
 * A vector with nothing to close. It shows some rows of another vector, or else a subclass supplies
 * the getter of its type.
 */
public class ReadOnlyVector extends ColumnVector {
  private final @Nullable ColumnVector source;
  private final int first;
  private final int rows;
  private final Map<Integer, ColumnVector> children = new HashMap<>();

  /** Borrows {@code source}. */
  public ReadOnlyVector(ColumnVector source, int first, int rows) {
    this(source.dataType(), source, first, rows);
  }

  protected ReadOnlyVector(DataType type, int rows) {
    this(type, null, 0, rows);
  }

  private ReadOnlyVector(DataType type, @Nullable ColumnVector source, int first, int rows) {
    super(type);
    this.source = source;
    this.first = first;
    this.rows = rows;
  }

  private ColumnVector source() {
    return Objects.requireNonNull(source, "this vector holds another type");
  }

  @Override
  public void close() {}

  @Override
  public boolean hasNull() {
    return numNulls() > 0;
  }

  @Override
  public int numNulls() {
    return source == null || source.hasNull()
        ? (int) IntStream.range(0, rows).filter(this::isNullAt).count()
        : 0;
  }

  @Override
  public boolean isNullAt(int row) {
    return source().isNullAt(first + row);
  }

  @Override
  public boolean getBoolean(int row) {
    return source().getBoolean(first + row);
  }

  @Override
  public byte getByte(int row) {
    return source().getByte(first + row);
  }

  @Override
  public short getShort(int row) {
    return source().getShort(first + row);
  }

  @Override
  public int getInt(int row) {
    return source().getInt(first + row);
  }

  @Override
  public long getLong(int row) {
    return source().getLong(first + row);
  }

  @Override
  public float getFloat(int row) {
    return source().getFloat(first + row);
  }

  @Override
  public double getDouble(int row) {
    return source().getDouble(first + row);
  }

  @Override
  public @Nullable ColumnarArray getArray(int row) {
    return source().getArray(first + row);
  }

  @Override
  public ColumnarMap getMap(int row) {
    return source().getMap(first + row);
  }

  @Override
  public Decimal getDecimal(int row, int precision, int scale) {
    return source().getDecimal(first + row, precision, scale);
  }

  @Override
  public @Nullable UTF8String getUTF8String(int row) {
    return source().getUTF8String(first + row);
  }

  @Override
  public byte @Nullable [] getBinary(int row) {
    return source().getBinary(first + row);
  }

  @Override
  public ColumnVector getChild(int ordinal) {
    return children.computeIfAbsent(
        ordinal, child -> new ReadOnlyVector(source().getChild(child), first, rows));
  }
}
