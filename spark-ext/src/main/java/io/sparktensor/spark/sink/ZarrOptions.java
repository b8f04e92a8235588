package io.sparktensor.spark.sink;

import static io.sparktensor.spark.format.write.ZarrEncoding.JSON;

import com.fasterxml.jackson.core.JsonProcessingException;
import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.write.ZarrCoordinate;
import io.sparktensor.spark.format.write.ZarrEncoding;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.apache.commons.lang3.StringUtils;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.spark.sql.util.CaseInsensitiveStringMap;
import org.jspecify.annotations.Nullable;

/** The options that only a Zarr write has. */
record ZarrOptions(
    PerAxis<String> dimensions,
    PerAxis<Long> shape,
    PerAxis<Long> chunks,
    Map<String, ZarrCoordinate> coordinates,
    ObjectNode attributes) {
  static final List<String> NAMES =
      List.of("dimensions", "shape", "chunks", "coordinates", "attributes");

  /** An option with a value for each axis: one list for all arrays, or a list for each by name. */
  record PerAxis<T>(String option, @Nullable List<T> shared, Map<String, List<T>> byArray) {
    @Nullable List<T> of(String array) {
      return shared != null ? shared : byArray.get(array);
    }
  }

  static ZarrOptions of(Map<String, String> options) {
    Sources given = new Sources(new CaseInsensitiveStringMap(options));
    return new ZarrOptions(
        given.perAxis("dimensions", ZarrOptions::dimension),
        given.perAxis("shape", value -> length(value, 0)),
        given.perAxis("chunks", value -> length(value, 1)),
        given.read("coordinates", ZarrOptions::coordinates),
        given.read("attributes", Function.identity()));
  }

  private record Sources(CaseInsensitiveStringMap options) {
    <T> T read(String option, Function<ObjectNode, T> convert) {
      return read(option, options.get(option), convert);
    }

    private <T> T read(String option, @Nullable String text, Function<ObjectNode, T> convert) {
      try {
        return convert.apply(text == null ? JSON.createObjectNode() : parse(text));
      } catch (TensorException e) {
        throw e.in("option " + option);
      }
    }

    <T> PerAxis<T> perAxis(String option, Function<JsonNode, T> element) {
      String text = options.get(option);
      JsonNode shared = text == null || text.strip().startsWith("{") ? null : split(text);
      return read(
          option,
          shared == null ? text : null,
          named -> {
            Map<String, List<T>> byArray = new HashMap<>();
            named
                .fieldNames()
                .forEachRemaining(name -> byArray.put(name, list(named.get(name), element)));
            return new PerAxis<>(option, shared == null ? null : list(shared, element), byArray);
          });
    }
  }

  /** Takes {@code a,b}, and also the text that Python makes of a list or a tuple. */
  private static JsonNode split(String text) {
    ArrayNode entries = JSON.createArrayNode();
    for (String entry : StringUtils.strip(text, "[](), ").split(",", -1)) {
      entries.add(StringUtils.strip(entry, "'\" "));
    }
    return entries;
  }

  private static <T> List<T> list(JsonNode entries, Function<JsonNode, T> element) {
    if (!entries.isArray()) {
      throw new TensorException(quote(entries.toString()) + " is not a list");
    }
    List<T> list = new ArrayList<>();
    entries.forEach(entry -> list.add(element.apply(entry)));
    return list;
  }

  private static String dimension(JsonNode name) {
    if (!name.isTextual() || name.asText().isEmpty()) {
      throw new TensorException(quote(name.asText()) + " is no name; give some such as time,y,x");
    }
    return name.asText();
  }

  private static long length(JsonNode value, long least) {
    long length = NumberUtils.toLong(value.asText(), Long.MIN_VALUE);
    if (length < least && length != -1) {
      throw new TensorException(
          "%s is not valid; use lengths of %s or more, or -1 for a whole axis"
              .formatted(quote(value.asText()), least));
    }
    return length;
  }

  private static Map<String, ZarrCoordinate> coordinates(ObjectNode given) {
    Map<String, ZarrCoordinate> coordinates = new LinkedHashMap<>();
    given
        .fieldNames()
        .forEachRemaining(
            name -> {
              ZarrEncoding.checkName(name);
              try {
                coordinates.put(name, ZarrCoordinate.of(given.get(name)));
              } catch (TensorException e) {
                throw e.in("option coordinates, " + name);
              }
            });
    return coordinates;
  }

  private static ObjectNode parse(String text) {
    try {
      if (JSON.readTree(text) instanceof ObjectNode object) {
        return object;
      }
    } catch (JsonProcessingException e) {
      throw new TensorException(quote(text) + " is not JSON: " + e.getOriginalMessage(), e);
    }
    throw new TensorException(quote(text) + " is not a JSON object");
  }

  private static String quote(String text) {
    return "'" + StringUtils.abbreviate(text, 60) + "'";
  }
}
