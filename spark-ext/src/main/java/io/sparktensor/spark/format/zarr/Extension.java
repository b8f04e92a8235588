package io.sparktensor.spark.format.zarr;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import java.util.List;

/** How metadata names a codec, a data type, a grid or an encoding of keys. */
record Extension(String name, ObjectNode configuration) {
  Extension(String name) {
    this(name, JsonNodeFactory.instance.objectNode());
  }

  /** Reads Zarr 3's form, which is a name or an object. */
  static Extension of(JsonNode node) {
    return node.isTextual()
        ? new Extension(node.textValue())
        : new Extension(Fields.text(node, "name"), Fields.object(node, "configuration"));
  }

  static Extension of(JsonNode parent, String field) {
    if (!parent.hasNonNull(field)) {
      throw Fields.wrong(parent, field, "a name or an object");
    }
    return of(parent.get(field));
  }

  static List<Extension> list(JsonNode parent, String field) {
    return Fields.list(parent, field).stream().map(Extension::of).toList();
  }

  /** {@code kind} is a word such as "codec". */
  TensorException unknown(String kind) {
    return UnsupportedFile.of("its %s '%s' cannot be read".formatted(kind, Fields.shown(name)));
  }
}
