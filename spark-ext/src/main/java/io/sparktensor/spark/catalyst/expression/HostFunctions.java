package io.sparktensor.spark.catalyst.expression;

import io.sparktensor.kernels.functions.ImageEncoding;
import io.sparktensor.kernels.functions.ImageMode;
import io.sparktensor.kernels.ops.Draws;
import io.sparktensor.spark.catalyst.feed.HeapTensors;
import io.sparktensor.spark.format.HeapTensor;
import io.sparktensor.spark.format.NpyBytes;
import io.sparktensor.spark.format.image.ImageEncoder;
import io.sparktensor.spark.format.image.Images;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.function.BiFunction;
import org.apache.spark.sql.catalyst.InternalRow;
import org.apache.spark.sql.catalyst.expressions.GenericInternalRow;
import org.apache.spark.sql.catalyst.expressions.UnsafeArrayData;
import org.apache.spark.sql.catalyst.util.ArrayData;
import org.apache.spark.sql.types.ArrayType;
import org.apache.spark.sql.types.DataType;
import org.apache.spark.unsafe.types.UTF8String;
import org.jspecify.annotations.Nullable;

/** What each function that runs on the host does to one row's values. */
final class HostFunctions {
  /** Each has one argument and at most one option. It keeps no state, so threads may share it. */
  interface HostFunction {
    @Nullable Object apply(Object value, Object option);
  }

  private HostFunctions() {}

  /** {@code type} is that of the first argument. */
  static HostFunction of(String function, DataType type) {
    return switch (function) {
      case "tensor_decode_image" ->
          (file, mode) -> struct(decodeImage((byte[]) file, mode, function));
      case "tensor_decode_npy" -> (file, none) -> struct(NpyBytes.decode((byte[]) file));
      case "tensor_encode_image" ->
          encoder(type, (tensor, format) -> ImageEncoder.encode(tensor, ImageEncoding.of(format)));
      case "tensor_encode_npy" -> encoder(type, (tensor, none) -> NpyBytes.encode(tensor));
      case "tensor_concat" ->
          (array, axis) -> concat((ArrayData) array, (ArrayType) type, (Number) axis);
      case "tensor_random_uniform" ->
          uniform(Draws.digest(function.getBytes(StandardCharsets.UTF_8)));
      default -> throw new IllegalArgumentException(function + " does not run on the host");
    };
  }

  /** A mode that the query gives is Spark's text, where the declaration's default is Java's. */
  private static HeapTensor decodeImage(byte[] file, Object mode, String function) {
    return mode instanceof UTF8String
        ? Images.decode(file, ImageMode.of(mode.toString()))
        : Images.decodeInDefaultMode(file, function);
  }

  private static HostFunction encoder(
      DataType type, BiFunction<HeapTensor, String, byte[]> encode) {
    return (value, format) -> {
      HeapTensor tensor = HeapTensors.read(value, type);
      return tensor == null ? null : encode.apply(tensor, format.toString());
    };
  }

  private static @Nullable InternalRow concat(ArrayData array, ArrayType type, Number axis) {
    List<HeapTensor> tensors = HeapTensors.readAll(array, type);
    return tensors == null ? null : struct(HostConcatenation.of(tensors, axis.longValue()));
  }

  private static HostFunction uniform(long function) {
    return (key, seed) -> Draws.uniform(function, ((Number) seed).longValue(), key(key), 0);
  }

  private static long key(Object key) {
    if (key instanceof Number whole) {
      return whole.longValue();
    }
    return Draws.digest(key instanceof UTF8String text ? text.getBytes() : (byte[]) key);
  }

  static InternalRow struct(HeapTensor tensor) {
    return new GenericInternalRow(
        new Object[] {
          UTF8String.fromString(tensor.type().dtype().toString()),
          UnsafeArrayData.fromPrimitiveArray(tensor.type().shape().toInts()),
          tensor.data()
        });
  }
}
