package io.sparktensor.spark.format.write;

import com.fasterxml.jackson.databind.JsonNode;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.spark.format.store.Elements;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A small array that was given as JSON, and is stored as one chunk.
 *
 * @param dtype null for strings
 */
@SuppressWarnings("ArrayRecordComponent") // It is never compared.
public record ZarrCoordinate(@Nullable DType dtype, Shape shape, byte[] chunk) {

  /** Takes numbers or strings in nested lists, or a tensor as SQL's {@code to_json} gives it. */
  public static ZarrCoordinate of(JsonNode given) {
    if (given.isObject()) {
      return ofTensor(given);
    }
    List<JsonNode> values = List.of(given);
    Shape shape = Shape.SCALAR;
    while (!values.isEmpty() && values.get(0).isArray()) {
      int length = values.get(0).size();
      List<JsonNode> inner = new ArrayList<>();
      for (JsonNode list : values) {
        if (!list.isArray() || list.size() != length) {
          throw new TensorException("its lists differ in length");
        }
        list.forEach(inner::add);
      }
      shape = shape.followedBy(length);
      values = inner;
    }
    if (values.stream().allMatch(JsonNode::isNumber)) {
      return ofNumbers(shape, values);
    }
    if (values.stream().allMatch(JsonNode::isTextual)) {
      return ofStrings(shape, values);
    }
    throw new TensorException("its values must be all numbers or all strings");
  }

  private static ZarrCoordinate ofTensor(JsonNode tensor) {
    long[] lengths;
    byte[] data;
    try {
      lengths = ZarrEncoding.JSON.treeToValue(tensor.path("shape"), long[].class);
      data = tensor.path("data").binaryValue();
    } catch (IOException e) {
      throw new TensorException("a tensor needs a list as its shape, and Base64 as its data", e);
    }
    if (lengths == null || data == null) {
      throw new TensorException("a tensor needs a dtype, a shape and data");
    }
    TensorType type =
        new TensorType(DType.of(tensor.path("dtype").asText()), Shape.ofLongs(lengths));
    ZarrOutputArray.checkDtype(type.dtype());
    type.requireBytes(data.length);
    return new ZarrCoordinate(type.dtype(), type.shape(), data);
  }

  private static ZarrCoordinate ofNumbers(Shape shape, List<JsonNode> values) {
    boolean whole = values.stream().allMatch(value -> value.isInt() || value.isLong());
    byte[] chunk = new byte[Long.BYTES * values.size()];
    ByteBuffer output = Elements.wrap(chunk);
    for (JsonNode value : values) {
      output.putLong(whole ? value.asLong() : Double.doubleToRawLongBits(value.asDouble()));
    }
    return new ZarrCoordinate(whole ? DType.INT64 : DType.FLOAT64, shape, chunk);
  }

  /** The codec vlen-utf8: their number, and then each one's length and bytes. */
  private static ZarrCoordinate ofStrings(Shape shape, List<JsonNode> values) {
    List<byte[]> texts =
        values.stream().map(value -> value.asText().getBytes(StandardCharsets.UTF_8)).toList();
    int bytes = texts.stream().mapToInt(text -> Integer.BYTES + text.length).sum();
    byte[] chunk = new byte[Integer.BYTES + bytes];
    ByteBuffer output = Elements.wrap(chunk).putInt(texts.size());
    texts.forEach(text -> output.putInt(text.length).put(text));
    return new ZarrCoordinate(null, shape, chunk);
  }
}
