package io.sparktensor.spark.source;

import java.util.HashMap;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.vectorized.ColumnVector;
import org.apache.spark.sql.vectorized.ColumnarArray;
import org.apache.spark.sql.vectorized.ColumnarMap;
import org.apache.spark.unsafe.types.UTF8String;

/** Some rows of a vector that Spark's Parquet reader owns. Closing it leaves the vector open. */
final class VectorSlice extends ColumnVector {
  private final ColumnVector vector;
  private final int first;
  private final int rows;
  private final Map<Integer, ColumnVector> children = new HashMap<>();

  VectorSlice(ColumnVector vector, int first, int rows) {
    super(vector.dataType());
    this.vector = vector;
    this.first = first;
    this.rows = rows;
  }

  @Override
  public void close() {}

  @Override
  public boolean hasNull() {
    return numNulls() > 0;
  }

  @Override
  public int numNulls() {
    return vector.hasNull() ? (int) IntStream.range(0, rows).filter(this::isNullAt).count() : 0;
  }

  @Override
  public boolean isNullAt(int row) {
    return vector.isNullAt(first + row);
  }

  @Override
  public boolean getBoolean(int row) {
    return vector.getBoolean(first + row);
  }

  @Override
  public byte getByte(int row) {
    return vector.getByte(first + row);
  }

  @Override
  public short getShort(int row) {
    return vector.getShort(first + row);
  }

  @Override
  public int getInt(int row) {
    return vector.getInt(first + row);
  }

  @Override
  public long getLong(int row) {
    return vector.getLong(first + row);
  }

  @Override
  public float getFloat(int row) {
    return vector.getFloat(first + row);
  }

  @Override
  public double getDouble(int row) {
    return vector.getDouble(first + row);
  }

  @Override
  public ColumnarArray getArray(int row) {
    return vector.getArray(first + row);
  }

  @Override
  public ColumnarMap getMap(int row) {
    return vector.getMap(first + row);
  }

  @Override
  public Decimal getDecimal(int row, int precision, int scale) {
    return vector.getDecimal(first + row, precision, scale);
  }

  @Override
  public UTF8String getUTF8String(int row) {
    return vector.getUTF8String(first + row);
  }

  @Override
  public byte[] getBinary(int row) {
    return vector.getBinary(first + row);
  }

  @Override
  public ColumnVector getChild(int ordinal) {
    return children.computeIfAbsent(
        ordinal, child -> new VectorSlice(vector.getChild(child), first, rows));
  }
}
