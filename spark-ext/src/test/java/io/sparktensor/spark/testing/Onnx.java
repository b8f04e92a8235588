package io.sparktensor.spark.testing;

import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.stream.IntStream;
import java.util.stream.Stream;

/** Writes small ONNX models, after {@code onnx.proto}. */
public final class Onnx {
  public static final int FLOAT = 1;
  public static final int UINT8 = 2;
  public static final int INT32 = 6;
  public static final int INT64 = 7;
  public static final int FLOAT16 = 10;

  private final ByteArrayOutputStream graph = new ByteArrayOutputStream();

  /** Axes are numbers, or names for those of any length. */
  public Onnx input(String name, int dtype, Object... axes) {
    return add(11, value(name, dtype, axes));
  }

  public Onnx output(String name, int dtype, Object... axes) {
    return add(12, value(name, dtype, axes));
  }

  /** Several outputs have spaces between them. */
  public Onnx node(String operator, String outputs, String... inputs) {
    return add(
        1,
        join(
            join(Stream.of(inputs).map(input -> text(1, input)).toArray(byte[][]::new)),
            join(
                Stream.of(outputs.split(" ", -1))
                    .map(output -> text(2, output))
                    .toArray(byte[][]::new)),
            text(4, operator)));
  }

  /** A vector of weights. */
  public Onnx weights(String name, float... values) {
    return add(
        5,
        join(number(1, values.length), number(2, FLOAT), text(8, name), field(9, floats(values))));
  }

  /** Weights of this shape, whose values are left out. */
  public Onnx declaredWeights(String name, int dtype, boolean packed, int... shape) {
    byte[] dims =
        join(
            IntStream.of(shape)
                .mapToObj(length -> packed ? varint(length) : number(1, length))
                .toArray(byte[][]::new));
    return add(5, join(packed ? field(1, dims) : dims, number(2, dtype), text(8, name)));
  }

  /** A vector of weights that is all of another file. */
  public Onnx externalWeights(String name, int length, String file) {
    return add(
        5,
        join(
            number(1, length),
            number(2, FLOAT),
            text(8, name),
            field(13, join(text(1, "location"), text(2, file))),
            number(14, 1)));
  }

  public byte[] bytes() {
    return join(number(1, 8), field(7, graph.toByteArray()), field(8, number(2, 13)));
  }

  public static byte[] floats(float... values) {
    ByteBuffer bytes =
        ByteBuffer.allocate(Float.BYTES * values.length).order(ByteOrder.LITTLE_ENDIAN);
    bytes.asFloatBuffer().put(values);
    return bytes.array();
  }

  private Onnx add(int field, byte[] message) {
    graph.writeBytes(field(field, message));
    return this;
  }

  private static byte[] value(String name, int dtype, Object... axes) {
    byte[] shape =
        join(
            Stream.of(axes)
                .map(
                    axis ->
                        field(
                            1,
                            axis instanceof Integer length
                                ? number(1, length)
                                : text(2, axis.toString())))
                .toArray(byte[][]::new));
    return join(text(1, name), field(2, field(1, join(number(1, dtype), field(2, shape)))));
  }

  private static byte[] text(int field, String text) {
    return field(field, text.getBytes(StandardCharsets.UTF_8));
  }

  private static byte[] field(int field, byte[] bytes) {
    return join(varint(field << 3 | 2), varint(bytes.length), bytes);
  }

  private static byte[] number(int field, int value) {
    return join(varint(field << 3), varint(value));
  }

  private static byte[] varint(int value) {
    return value < 128
        ? new byte[] {(byte) value}
        : join(new byte[] {(byte) (value | 128)}, varint(value >> 7));
  }

  private static byte[] join(byte[]... parts) {
    ByteArrayOutputStream joined = new ByteArrayOutputStream();
    Stream.of(parts).forEach(joined::writeBytes);
    return joined.toByteArray();
  }
}
