package io.sparktensor.spark.format.write;

import com.fasterxml.jackson.core.json.JsonReadFeature;
import com.fasterxml.jackson.core.json.JsonWriteFeature;
import com.fasterxml.jackson.databind.DeserializationFeature;
import com.fasterxml.jackson.databind.ObjectMapper;
import com.fasterxml.jackson.databind.json.JsonMapper;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.FormatVersion;
import java.io.IOException;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.regex.Pattern;

/** The metadata of a Zarr 3 store: a group at the root, which also holds a copy of all the rest. */
public final class ZarrEncoding {
  public static final String METADATA = "zarr.json";

  /** Python's JSON has NaN and Infinity, and so have the attributes that zarr writes. */
  public static final ObjectMapper JSON =
      JsonMapper.builder()
          .enable(JsonReadFeature.ALLOW_NON_NUMERIC_NUMBERS)
          .disable(JsonWriteFeature.WRITE_NAN_AS_STRINGS)
          .enable(DeserializationFeature.FAIL_ON_TRAILING_TOKENS)
          .build();

  private static final Pattern RESERVED =
      Pattern.compile("\\.*|__.*|zarr\\.json|\\.z(array|group|attrs|metadata)|.*[\\\\\\p{Cc}].*");

  private ZarrEncoding() {}

  /** A name is a path below the store, so this also keeps it there. */
  public static void checkName(String name) {
    for (String part : name.split("/", -1)) {
      if (RESERVED.matcher(part).matches()) {
        throw new TensorException(
            "'%s' cannot name an array: no part between slashes may be empty, be only dots, be one of Zarr's own files, start with __, or hold a backslash or a control character"
                .formatted(name));
      }
    }
  }

  /**
   * Returns the metadata files by their paths, with the root's last.
   *
   * @param attributes under the name of an array or a group, an object of that node's; those under
   *     a slash, and the rest, are the root's
   */
  public static Map<String, byte[]> metadata(
      Collection<ZarrOutputArray> arrays, ObjectNode attributes) throws IOException {
    SortedMap<String, ObjectNode> nodes = new TreeMap<>();
    arrays.forEach(array -> nodes.put(array.name(), array.metadata()));
    for (ZarrOutputArray array : arrays) {
      String name = array.name();
      for (int slash = name.indexOf('/'); slash >= 0; slash = name.indexOf('/', slash + 1)) {
        String parent = name.substring(0, slash);
        if (nodes.computeIfAbsent(parent, any -> group(own(attributes, parent))).has("shape")) {
          throw new TensorException(
              "%s cannot be both an array and the group of %s; rename one".formatted(parent, name));
        }
      }
    }
    ObjectNode rest = attributes.deepCopy();
    nodes.keySet().stream().filter(name -> rest.path(name).isObject()).forEach(rest::remove);
    rest.remove("/");
    rest.setAll(own(attributes, "/"));
    FormatVersion.METADATA.forEach(rest::put);
    ObjectNode root = group(rest);
    ObjectNode copies =
        root.putObject("consolidated_metadata")
            .put("kind", "inline")
            .put("must_understand", false)
            .putObject("metadata");
    Map<String, byte[]> files = new LinkedHashMap<>();
    for (Map.Entry<String, ObjectNode> node : nodes.entrySet()) {
      copies.set(node.getKey(), node.getValue());
      files.put(node.getKey() + "/" + METADATA, JSON.writeValueAsBytes(node.getValue()));
    }
    files.put(METADATA, JSON.writeValueAsBytes(root));
    return files;
  }

  /** Returns those of the attributes that belong to one array or group. */
  public static ObjectNode own(ObjectNode attributes, String name) {
    return attributes.get(name) instanceof ObjectNode own ? own : JSON.createObjectNode();
  }

  private static ObjectNode group(ObjectNode attributes) {
    ObjectNode group = JSON.createObjectNode().put("zarr_format", 3).put("node_type", "group");
    return group.set("attributes", attributes);
  }
}
