package io.sparktensor.spark;

import com.esotericsoftware.kryo.DefaultSerializer;
import com.esotericsoftware.kryo.serializers.JavaSerializer;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorText;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.row.TensorSchema;
import java.io.Serializable;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.Objects;
import java.util.function.Consumer;
import org.apache.spark.sql.Row;
import org.apache.spark.sql.types.StructType;
import org.jspecify.annotations.Nullable;

/**
 * One tensor, for UDFs and for collected rows. It is immutable: arrays are copied in and out.
 * Elements are in row-major order, and bad input throws {@link TensorException}.
 *
 * <p>{@link Tensors#udf} turns a function on tensors into one on columns. Only {@link #fromRow},
 * {@link #toRow} and {@link #DATA_TYPE} need Spark on the class path.
 */
@DefaultSerializer(JavaSerializer.class) // Kryo cannot take a record apart
public final class Tensor implements Serializable {
  private static final long serialVersionUID = 1L;

  /**
   * A tensor column's type: {@code struct<dtype: string, shape: array<int>, data: binary>}. It is
   * null without Spark.
   */
  public static final StructType DATA_TYPE = dataType();

  private final TensorType type;
  private final byte[] data;

  private Tensor(TensorType type, byte[] data) {
    type.requireBytes(data.length);
    this.type = type;
    this.data = data;
  }

  @SuppressWarnings("NullAway") // no code that could use the null compiles without Spark
  private static StructType dataType() {
    try {
      return TensorSchema.TYPE;
    } catch (NoClassDefFoundError withoutSpark) {
      return null;
    }
  }

  /** Returns a {@code bool} vector. */
  public static Tensor of(boolean[] values) {
    return vector(
        DType.BOOL,
        values.length,
        bytes -> {
          for (boolean value : values) {
            bytes.put((byte) (value ? 1 : 0));
          }
        });
  }

  /** Returns an {@code int16} vector. */
  public static Tensor of(short[] values) {
    return vector(DType.INT16, values.length, bytes -> bytes.asShortBuffer().put(values));
  }

  /** Returns an {@code int32} vector. */
  public static Tensor of(int[] values) {
    return vector(DType.INT32, values.length, bytes -> bytes.asIntBuffer().put(values));
  }

  /** Returns an {@code int64} vector. */
  public static Tensor of(long[] values) {
    return vector(DType.INT64, values.length, bytes -> bytes.asLongBuffer().put(values));
  }

  /** Returns a {@code float32} vector. */
  public static Tensor of(float[] values) {
    return vector(DType.FLOAT32, values.length, bytes -> bytes.asFloatBuffer().put(values));
  }

  /** Returns a {@code float64} vector. */
  public static Tensor of(double[] values) {
    return vector(DType.FLOAT64, values.length, bytes -> bytes.asDoubleBuffer().put(values));
  }

  private static Tensor vector(DType dtype, int length, Consumer<ByteBuffer> fill) {
    TensorType type = new TensorType(dtype, Shape.of(length));
    Tensor tensor = new Tensor(type, new byte[type.bytes()]);
    fill.accept(tensor.buffer());
    return tensor;
  }

  /** Returns a tensor of any dtype from little-endian bytes, which must fill the shape exactly. */
  public static Tensor fromBytes(byte[] data, DType dtype, int[] shape) {
    return new Tensor(new TensorType(dtype, Shape.of(shape)), data.clone());
  }

  /** Reads a value of a tensor column, such as {@code row.getStruct(0)}. It must not be NULL. */
  public static Tensor fromRow(Row row) {
    return TensorRows.read(row);
  }

  /** Returns a value of {@link #DATA_TYPE}. */
  public Row toRow() {
    return TensorRows.write(this);
  }

  /** Returns the same elements in a shape of the same size. With no lengths, the rank is 0. */
  public Tensor reshape(int... shape) {
    Shape reshaped = Shape.of(shape);
    if (reshaped.size() != size()) {
      throw new TensorException(
          "shape %s has %s elements, but %s has %s"
              .formatted(reshaped, reshaped.size(), type, size()));
    }
    return new Tensor(new TensorType(dtype(), reshaped), data);
  }

  /** Returns the type of the elements. */
  public DType dtype() {
    return type.dtype();
  }

  /** Returns the length of each axis. */
  public int[] shape() {
    return type.shape().toInts();
  }

  /** Returns the number of elements. */
  public int size() {
    return type.shape().size();
  }

  /** Returns the stored bytes, little-endian. */
  public byte[] toBytes() {
    return data.clone();
  }

  /** Returns, for any dtype, whether each element is not zero. */
  public boolean[] toBooleans() {
    ByteBuffer bytes = buffer();
    boolean[] values = new boolean[size()];
    for (int i = 0; i < values.length; i++) {
      values[i] = Elements.toDouble(dtype(), Elements.bits(dtype(), bytes, i)) != 0;
    }
    return values;
  }

  /** Returns integers or booleans exactly. A float dtype or a value past an int is an error. */
  public int[] toInts() {
    ByteBuffer bytes = integers();
    int[] values = new int[size()];
    Arrays.setAll(values, i -> (int) exact(bytes, i, DType.INT32));
    return values;
  }

  /** Returns integers or booleans exactly. A float dtype or a value past a long is an error. */
  public long[] toLongs() {
    ByteBuffer bytes = integers();
    long[] values = new long[size()];
    Arrays.setAll(values, i -> exact(bytes, i, DType.INT64));
    return values;
  }

  private ByteBuffer integers() {
    if (dtype().isFloat()) {
      throw new TensorException(type + " does not hold integers; use toFloats or toDoubles");
    }
    return buffer();
  }

  private long exact(ByteBuffer bytes, int index, DType target) {
    long bits = Elements.bits(dtype(), bytes, index);
    boolean pastLong = dtype() == DType.UINT64 && bits < 0;
    if (pastLong || !Elements.holds(target, bits)) {
      throw new TensorException(
          "element %s is %s, which %s cannot hold"
              .formatted(index, pastLong ? Long.toUnsignedString(bits) : bits, target));
    }
    return dtype() == DType.BOOL && bits != 0 ? 1 : bits;
  }

  /** Returns, for any dtype, the float nearest to each element. */
  public float[] toFloats() {
    ByteBuffer bytes = buffer();
    float[] values = new float[size()];
    for (int i = 0; i < values.length; i++) {
      long bits = Elements.bits(dtype(), bytes, i);
      // Going through a double would round a 64-bit integer twice.
      values[i] =
          switch (dtype()) {
            case INT64 -> (float) bits;
            case UINT64 -> bits >= 0 ? (float) bits : (float) ((bits >>> 1) | (bits & 1)) * 2;
            default -> (float) Elements.toDouble(dtype(), bits);
          };
    }
    return values;
  }

  /** Returns, for any dtype, the double nearest to each element. */
  public double[] toDoubles() {
    ByteBuffer bytes = buffer();
    double[] values = new double[size()];
    Arrays.setAll(values, i -> Elements.toDouble(dtype(), Elements.bits(dtype(), bytes, i)));
    return values;
  }

  private ByteBuffer buffer() {
    return ByteBuffer.wrap(data).order(ByteOrder.LITTLE_ENDIAN);
  }

  /** Compares dtype, shape and bytes. So a NaN equals itself, and -0.0 differs from 0.0. */
  @Override
  public boolean equals(@Nullable Object other) {
    return other instanceof Tensor tensor
        && type.equals(tensor.type)
        && Arrays.equals(data, tensor.data);
  }

  @Override
  public int hashCode() {
    // An enum's own hash differs from one JVM to the next, which would scatter an RDD's keys.
    return Objects.hash(dtype().toString(), type.shape(), Arrays.hashCode(data));
  }

  /** Returns what {@code tensor_to_string} gives. */
  @Override
  public String toString() {
    return TensorText.of(type, buffer());
  }
}
