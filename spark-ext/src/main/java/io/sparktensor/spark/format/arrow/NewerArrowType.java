package io.sparktensor.spark.format.arrow;

import com.google.flatbuffers.FlatBufferBuilder;
import org.apache.arrow.flatbuf.Type;
import org.apache.arrow.vector.types.pojo.ArrowType;

/** The types that are newer than the Arrow library of Spark 3.5. Polars writes strings as views. */
public final class NewerArrowType extends ArrowType {
  static final NewerArrowType BINARY_VIEW = new NewerArrowType("BinaryView", 2);
  public static final NewerArrowType UTF8_VIEW = new NewerArrowType("Utf8View", 2);

  /** By their numbers in the format's {@code Type} union. */
  private static final java.util.Map<Integer, NewerArrowType> BY_NUMBER =
      java.util.Map.of(
          22, new NewerArrowType("RunEndEncoded", 0),
          23, BINARY_VIEW,
          24, UTF8_VIEW,
          25, new NewerArrowType("ListView", 3),
          26, new NewerArrowType("LargeListView", 3));

  private final String name;
  private final int buffers;

  private NewerArrowType(String name, int buffers) {
    this.name = name;
    this.buffers = buffers;
  }

  /** Returns a field's type, whether the library knows it or not. */
  static ArrowType of(org.apache.arrow.flatbuf.Field field) {
    if (field.typeType() == Type.Decimal) {
      // The library's parser refuses the widths of 32 and 64 bits.
      var decimal = new org.apache.arrow.flatbuf.Decimal();
      field.type(decimal);
      return new ArrowType.Decimal(decimal.precision(), decimal.scale(), decimal.bitWidth());
    }
    NewerArrowType later = BY_NUMBER.get((int) field.typeType());
    return later != null ? later : ArrowType.getTypeForField(field);
  }

  /** Tells whether each record batch says how many data buffers follow an array's own. */
  public static boolean isView(ArrowType type) {
    return BINARY_VIEW.equals(type) || UTF8_VIEW.equals(type);
  }

  int buffers() {
    return buffers;
  }

  @Override
  public ArrowTypeID getTypeID() {
    return ArrowTypeID.NONE;
  }

  @Override
  public boolean isComplex() {
    return !isView(this);
  }

  @Override
  public int getType(FlatBufferBuilder builder) {
    throw new UnsupportedOperationException(name + " is only read");
  }

  /** The older library visits each field's type for a layout, which our readers do not use. */
  @Override
  public <T> T accept(ArrowTypeVisitor<T> visitor) {
    return visitor.visit(ArrowType.Null.INSTANCE);
  }

  @Override
  public String toString() {
    return name;
  }
}
