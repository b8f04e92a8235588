package io.sparktensor.spark.format.zarr;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.spark.format.store.ArrayHeader;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import org.jspecify.annotations.Nullable;

/** The files {@code .zarray} and {@code .zattrs}. */
final class Version2Metadata implements ArrayMetadata {
  private static final String DIMENSIONS = "_ARRAY_DIMENSIONS";
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  private final JsonNode array;
  private final ElementType type;
  private final List<Long> chunks;
  private final ArrayHeader header;

  Version2Metadata(JsonNode array, @Nullable JsonNode attributeFile) {
    if (array.path("zarr_format").intValue() != 2) {
      throw Fields.wrong(array, "zarr_format", "2");
    }
    this.array = array;
    this.type = ElementType.ofNumpy(array, "dtype");
    List<Long> shape = Fields.lengths(array, "shape");
    this.chunks = Fields.chunks(array, "chunks", shape);
    ObjectNode attributes =
        attributeFile instanceof ObjectNode given ? given.deepCopy() : NODES.objectNode();
    boolean isText = array.path("filters").path(0).path("id").asText().equals("vlen-utf8");
    this.header =
        new ArrayHeader(
            isText ? "string" : type.name(),
            shape,
            chunks,
            Fields.dimensions(attributes.path(DIMENSIONS), shape.size()),
            attributes);
    if (attributes.remove(DIMENSIONS) != null) {
      // xarray hides what NetCDF's library notes for itself.
      attributes.properties().removeIf(e -> e.getKey().toLowerCase(Locale.ROOT).startsWith("_nc"));
      // Masking would turn times into floats.
      if (array.hasNonNull("fill_value") && header.holdsNumbers() && !type.isTime()) {
        attributes.set("_FillValue", ArrayHeader.attribute(header.dtype(), type.fillBits(array)));
      }
    }
  }

  @Override
  public ArrayHeader header() {
    return header;
  }

  @Override
  public Storage storage() {
    List<Extension> codecs = new ArrayList<>();
    if (Fields.choice(array, "order", "C", "F").equals("F")) {
      Extension transpose = new Extension(CodecChain.TRANSPOSE);
      ArrayNode order = transpose.configuration().putArray("order");
      for (int axis = chunks.size() - 1; axis >= 0; axis--) {
        order.add(axis);
      }
      codecs.add(transpose);
    }
    String endian = type.isBigEndian() ? "big" : "little";
    codecs.add(new Extension(CodecChain.BYTES, NODES.objectNode().put("endian", endian)));
    List<JsonNode> filters = Fields.list(array, "filters");
    if (array.hasNonNull("compressor")) {
      filters.add(array.get("compressor"));
    }
    for (JsonNode filter : filters) {
      codecs.add(new Extension("numcodecs." + Fields.text(filter, "id"), (ObjectNode) filter));
    }
    String separator =
        array.hasNonNull("dimension_separator")
            ? Fields.choice(array, "dimension_separator", ".", "/")
            : ".";
    return new Storage("", separator, List.of(), chunks, codecs, type.fillBits(array));
  }
}
