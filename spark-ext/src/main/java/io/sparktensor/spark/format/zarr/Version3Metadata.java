package io.sparktensor.spark.format.zarr;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.spark.format.store.ArrayHeader;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.IntStream;

/** An array's {@code zarr.json}. */
final class Version3Metadata implements ArrayMetadata {
  private static final Set<String> FIELDS =
      Set.of(
          "zarr_format",
          "node_type",
          "shape",
          "data_type",
          "chunk_grid",
          "chunk_key_encoding",
          "fill_value",
          "codecs",
          "attributes",
          "storage_transformers",
          "dimension_names");

  /** How xarray writes a float's {@code _FillValue}. */
  private static final Pattern BASE64_DOUBLE = Pattern.compile("[A-Za-z0-9+/]{11}=");

  private final JsonNode array;
  private final ElementType type;
  private final Extension grid;
  private final ArrayHeader header;
  private final List<Sharding> shardings = new ArrayList<>();
  private final List<Extension> codecs = new ArrayList<>();

  Version3Metadata(JsonNode array) {
    if (array.path("zarr_format").intValue() != 3) {
      throw Fields.wrong(array, "zarr_format", "3");
    }
    this.array = array;
    this.type = ElementType.named(Fields.shown(Extension.of(array, "data_type").name()));
    this.grid = Extension.of(array, "chunk_grid");
    List<Long> shape = Fields.lengths(array, "shape");
    List<Long> chunks = null;
    if (grid.name().equals("regular")) {
      List<Long> files = Fields.chunks(grid.configuration(), "chunk_shape", shape);
      chunks = divide(files, IntStream.range(0, shape.size()).boxed().toList(), array);
    }
    ObjectNode attributes = Fields.object(array, "attributes").deepCopy();
    this.header =
        new ArrayHeader(
            type.name(),
            shape,
            chunks,
            Fields.dimensions(array.path("dimension_names"), shape.size()),
            attributes);
    String fill = attributes.path("_FillValue").asText();
    if (header.holdsNumbers()
        && header.dtype().isFloat()
        && BASE64_DOUBLE.matcher(fill).matches()) {
      ByteBuffer bytes = ByteBuffer.wrap(Base64.getDecoder().decode(fill));
      attributes.put("_FillValue", bytes.order(ByteOrder.LITTLE_ENDIAN).getDouble());
    }
  }

  /**
   * Sorts the codecs of {@code parent} into shardings and the rest, and returns the innermost
   * chunks. A transposed shard is a shard of transposed chunks, whose index is transposed too.
   *
   * @param block the shape that those codecs pack, along the array's axes
   * @param axes the array's axis for each axis that they see
   */
  private List<Long> divide(List<Long> block, List<Integer> axes, JsonNode parent) {
    List<Extension> given = Extension.list(parent, "codecs");
    List<Extension> transposes =
        given.stream().takeWhile(codec -> codec.name().equals(CodecChain.TRANSPOSE)).toList();
    int last = transposes.size();
    if (given.size() != last + 1 || !given.get(last).name().equals(CodecChain.SHARDING)) {
      codecs.addAll(given);
      return block;
    }
    codecs.addAll(transposes);
    for (Extension transpose : transposes) {
      axes = Transpose.order(transpose, axes.size()).stream().map(axes::get).toList();
    }
    JsonNode sharding = given.get(last).configuration();
    List<Long> inner = Fields.chunks(sharding, "chunk_shape", block);
    List<Long> chunks = new ArrayList<>(block);
    List<Long> counts = new ArrayList<>();
    for (int axis = 0; axis < axes.size(); axis++) {
      long whole = chunks.set(axes.get(axis), inner.get(axis));
      if (whole % inner.get(axis) != 0) {
        throw Fields.wrong(sharding, "chunk_shape", "a divisor of " + Fields.shown(block));
      }
      counts.add(whole / inner.get(axis));
    }
    boolean indexIsFirst =
        sharding.hasNonNull("index_location")
            && Fields.choice(sharding, "index_location", "start", "end").equals("start");
    shardings.add(
        new Sharding(axes, counts, Extension.list(sharding, "index_codecs"), indexIsFirst));
    return divide(chunks, axes, sharding);
  }

  @Override
  public ArrayHeader header() {
    return header;
  }

  @Override
  public Storage storage() {
    for (Map.Entry<String, JsonNode> field : array.properties()) {
      if (!FIELDS.contains(field.getKey())
          && field.getValue().path("must_understand").asBoolean(true)) {
        throw new Extension(field.getKey()).unknown("metadata field");
      }
    }
    List<Extension> transformers = Extension.list(array, "storage_transformers");
    if (!transformers.isEmpty()) {
      throw transformers.get(0).unknown("storage transformer");
    }
    List<Long> chunks = header.chunks();
    if (chunks == null) {
      throw grid.unknown("chunk grid");
    }
    Extension keys = Extension.of(array, "chunk_key_encoding");
    boolean isDefault = keys.name().equals("default");
    if (!isDefault && !keys.name().equals("v2")) {
      throw keys.unknown("chunk key encoding");
    }
    String separator = isDefault ? "/" : ".";
    if (keys.configuration().hasNonNull("separator")) {
      separator = Fields.choice(keys.configuration(), "separator", ".", "/");
    }
    return new Storage(
        isDefault ? "c" : "", separator, shardings, chunks, codecs, type.fillBits(array));
  }
}
