package io.sparktensor.spark.format.zarr;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.kernels.TensorException;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/** Takes the fields of a JSON object, and refuses those of the wrong kind. */
final class Fields {
  private Fields() {}

  /** A missing or null field is an empty object. */
  static ObjectNode object(JsonNode parent, String name) {
    if (!parent.hasNonNull(name)) {
      return JsonNodeFactory.instance.objectNode();
    }
    if (parent.get(name) instanceof ObjectNode object) {
      return object;
    }
    throw wrong(parent, name, "an object");
  }

  /** A missing or null field is an empty list. */
  static List<JsonNode> list(JsonNode parent, String name) {
    if (parent.hasNonNull(name) && !parent.get(name).isArray()) {
      throw wrong(parent, name, "a list");
    }
    List<JsonNode> items = new ArrayList<>();
    parent.path(name).forEach(items::add);
    return items;
  }

  static String text(JsonNode parent, String name) {
    if (!parent.path(name).isTextual()) {
      throw wrong(parent, name, "a string");
    }
    return parent.get(name).textValue();
  }

  static String choice(JsonNode parent, String name, String first, String second) {
    String text = parent.path(name).asText();
    if (!text.equals(first) && !text.equals(second)) {
      throw wrong(parent, name, "'%s' or '%s'".formatted(first, second));
    }
    return text;
  }

  static List<Long> lengths(JsonNode parent, String name) {
    List<JsonNode> items = list(parent, name);
    if (!parent.hasNonNull(name) || !items.stream().allMatch(Fields::isLength)) {
      throw wrong(parent, name, "a list of whole numbers, none negative");
    }
    return items.stream().map(JsonNode::longValue).toList();
  }

  private static boolean isLength(JsonNode item) {
    return item.canConvertToExactIntegral() && item.canConvertToLong() && item.longValue() >= 0;
  }

  /** An empty axis may have empty chunks, which are given the length 1. */
  static List<Long> chunks(JsonNode parent, String name, List<Long> shape) {
    List<Long> chunks = lengths(parent, name);
    boolean suits = chunks.size() == shape.size();
    for (int axis = 0; suits && axis < shape.size(); axis++) {
      suits = chunks.get(axis) > 0 || shape.get(axis) == 0;
    }
    if (!suits) {
      throw wrong(parent, name, "a positive length for each of %s axes".formatted(shape.size()));
    }
    return chunks.stream().map(length -> Math.max(1, length)).toList();
  }

  /** Returns null unless the field is a list, with an item for each axis, that names one. */
  static @Nullable List<@Nullable String> dimensions(JsonNode field, int rank) {
    List<@Nullable String> names = new ArrayList<>();
    field.forEach(name -> names.add(name.textValue()));
    boolean namesOne = names.stream().anyMatch(Objects::nonNull);
    return field.isArray() && names.size() == rank && namesOne ? names : null;
  }

  static TensorException wrong(JsonNode parent, String name, String expected) {
    String value = parent.has(name) ? shown(parent.get(name)) : "missing";
    return new TensorException(
        "%s in its metadata is %s, but must be %s".formatted(name, value, expected));
  }

  /** Shortens a value from a file for an error. */
  static String shown(Object value) {
    return StringUtils.abbreviate(value.toString(), 100);
  }
}
