package io.sparktensor.spark.format.store;

import static io.sparktensor.kernels.ir.Elements.toDouble;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.format.UnsupportedFile;
import java.math.BigInteger;
import java.util.Arrays;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What a store says of one array.
 *
 * @param type a {@link DType}'s name, or a word for elements that are not one, such as {@code
 *     string} or {@code compound}
 * @param chunks the shape that is packed as one, or null if the elements lie side by side
 * @param dimensions the axes' names, or null if none has one; an axis without one has null
 * @param attributes as xarray sees them before it decodes; a float32 is a {@code FloatNode}, and a
 *     list of one number from a file is that number
 */
public record ArrayHeader(
    String type,
    List<Long> shape,
    @Nullable List<Long> chunks,
    @Nullable List<@Nullable String> dimensions,
    ObjectNode attributes) {

  /** Returns the attribute whose value is the element that has these bits. */
  public static JsonNode attribute(DType dtype, long bits) {
    JsonNodeFactory nodes = JsonNodeFactory.instance;
    return switch (dtype) {
      case BOOL -> nodes.booleanNode(bits != 0);
      case FLOAT16, BFLOAT16, FLOAT32 -> nodes.numberNode((float) toDouble(dtype, bits));
      case FLOAT64 -> nodes.numberNode(toDouble(dtype, bits));
      case UINT64 -> nodes.numberNode(new BigInteger(Long.toUnsignedString(bits)));
      default -> nodes.numberNode(bits);
    };
  }

  public boolean holdsNumbers() {
    return Arrays.stream(DType.values()).anyMatch(dtype -> dtype.toString().equals(type));
  }

  /** Refuses elements that a tensor cannot hold. */
  public DType dtype() {
    if (!holdsNumbers()) {
      throw UnsupportedFile.of(
          "its elements are of type %s, which a tensor cannot hold; option name picks the other arrays"
              .formatted(type));
    }
    return DType.of(type);
  }
}
