package io.sparktensor.spark.format.netcdf;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.BigIntegerNode;
import com.fasterxml.jackson.databind.node.BooleanNode;
import com.fasterxml.jackson.databind.node.DoubleNode;
import com.fasterxml.jackson.databind.node.FloatNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.LongNode;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.spark.format.UnsupportedFile;
import java.math.BigInteger;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;

/** The attributes of NetCDF and HDF5 files as JSON. */
public final class AttributeValues {
  /** As JSON, a number of one byte takes this much of the heap. */
  private static final int NODE_BYTES = 32;

  private AttributeValues() {}

  /** Takes {@code count} numbers from the buffer's start, in the buffer's byte order. */
  public static List<JsonNode> numbers(DType dtype, ByteBuffer bytes, int count) {
    UnsupportedFile.requireRoom((long) count * NODE_BYTES, "an attribute");
    List<JsonNode> values = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      long bits = Elements.bits(dtype, bytes, i);
      values.add(
          switch (dtype) {
            case BOOL -> BooleanNode.valueOf(bits != 0);
            case FLOAT64 -> DoubleNode.valueOf(Elements.toDouble(dtype, bits));
            case FLOAT16, BFLOAT16, FLOAT32 ->
                FloatNode.valueOf((float) Elements.toDouble(dtype, bits));
            case UINT64 -> BigIntegerNode.valueOf(new BigInteger(Long.toUnsignedString(bits)));
            default -> LongNode.valueOf(bits);
          });
    }
    return values;
  }

  /** Takes what remains of the buffer as UTF-8, up to its first zero. */
  public static String text(ByteBuffer bytes) {
    int length = 0;
    while (length < bytes.remaining() && bytes.get(bytes.position() + length) != 0) {
      length++;
    }
    return StandardCharsets.UTF_8.decode(bytes.slice(bytes.position(), length)).toString();
  }

  /** Returns a lone value as it is, and others as lists nested in {@code shape}. */
  public static JsonNode of(List<JsonNode> values, long... shape) {
    if (values.size() == 1) {
      return values.get(0);
    }
    return values.isEmpty()
        ? JsonNodeFactory.instance.arrayNode()
        : nested(values.iterator(), shape, 0);
  }

  private static JsonNode nested(Iterator<JsonNode> values, long[] shape, int axis) {
    if (axis == shape.length) {
      return values.next();
    }
    ArrayNode list = JsonNodeFactory.instance.arrayNode();
    for (long i = 0; i < shape[axis]; i++) {
      list.add(nested(values, shape, axis + 1));
    }
    return list;
  }
}
