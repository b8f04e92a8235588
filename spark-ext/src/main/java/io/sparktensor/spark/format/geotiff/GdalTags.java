package io.sparktensor.spark.format.geotiff;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.gpu.image.TiffPage;
import io.sparktensor.gpu.image.TiffTags;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.format.store.ArrayHeader;
import java.io.IOException;
import java.util.Arrays;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.commons.lang3.math.NumberUtils;
import org.apache.commons.text.StringEscapeUtils;
import org.jspecify.annotations.Nullable;

/** Turns GDAL's two tags into attributes, under the names that xarray decodes. */
final class GdalTags {
  private static final int METADATA = 42112;
  private static final JsonNodeFactory NODES = JsonNodeFactory.instance;

  /** The tag is a flat list, in which GDAL reads and writes text that XML parsers refuse. */
  private static final Pattern ITEM = Pattern.compile("<Item\\s([^<>]*+)>([^<]*+)</Item>");

  private static final Pattern PROPERTY =
      Pattern.compile("\\b(name|sample|role|domain)=[\"']([^\"']*+)");

  private GdalTags() {}

  /** {@code dtype} is null if the samples have none. */
  static void describe(TiffTags tags, TiffPage page, @Nullable DType dtype, ObjectNode attributes)
      throws IOException {
    if (dtype != null) {
      page.noData()
          .ifPresent(bits -> attributes.set("_FillValue", ArrayHeader.attribute(dtype, bits)));
    }
    int bands = page.shape().get(2).intValue();
    String[] scales = filled(bands, "1");
    String[] offsets = filled(bands, "0");
    String[] names = filled(bands, "");
    String[] units = filled(bands, "");
    Map<String, String[]> roles =
        Map.of("scale", scales, "offset", offsets, "description", names, "unittype", units);
    ObjectNode metadata = NODES.objectNode();
    for (Matcher item = ITEM.matcher(tags.text(METADATA)); item.find(); ) {
      Map<String, String> properties = new HashMap<>();
      PROPERTY
          .matcher(item.group(1))
          .results()
          .forEach(p -> properties.put(p.group(1), p.group(2)));
      // GDAL escapes a value twice.
      String value = unescape(unescape(item.group(2)));
      int band = NumberUtils.toInt(properties.get("sample"), -1);
      String[] values = roles.get(properties.getOrDefault("role", "").toLowerCase(Locale.ROOT));
      if (values != null && band >= 0 && band < bands) {
        values[band] = value;
      } else if (band < 0 && !properties.containsKey("domain")) {
        metadata.put(unescape(properties.getOrDefault("name", "")), value);
      }
    }
    if (!allAre(scales, 1) || !allAre(offsets, 0)) {
      // Their type decides that of the result, which so is rioxarray's.
      boolean isSingle = dtype != null && (dtype.bytes() <= 2 || dtype == DType.FLOAT32);
      attributes.set("scale_factor", factors(scales, isSingle));
      attributes.set("add_offset", factors(offsets, isSingle));
    }
    putTexts(attributes, "long_name", names);
    putTexts(attributes, "units", units);
    if (!metadata.isEmpty()) {
      attributes.set("metadata", metadata);
    }
  }

  private static String unescape(String text) {
    try {
      return StringEscapeUtils.unescapeXml(text);
    } catch (IllegalArgumentException ofNoCharacter) {
      return text;
    }
  }

  private static JsonNode real(double value, boolean isSingle) {
    return isSingle ? NODES.numberNode((float) value) : NODES.numberNode(value);
  }

  private static String[] filled(int bands, String value) {
    String[] values = new String[bands];
    Arrays.fill(values, value);
    return values;
  }

  private static boolean allAre(String[] texts, double value) {
    return Arrays.stream(texts).allMatch(text -> NumberUtils.toDouble(text, Double.NaN) == value);
  }

  /** What is no number stays text, which decoding refuses. */
  private static JsonNode factors(String[] texts, boolean isSingle) {
    ArrayNode values = NODES.arrayNode();
    for (String text : texts) {
      double value = NumberUtils.toDouble(text, Double.NaN);
      values.add(Double.isNaN(value) ? NODES.textNode(text) : real(value, isSingle));
    }
    return isShared(texts) ? values.get(0) : values;
  }

  private static void putTexts(ObjectNode attributes, String name, String[] texts) {
    if (!isShared(texts)) {
      Arrays.stream(texts).forEach(attributes.putArray(name)::add);
    } else if (!texts[0].isEmpty()) {
      attributes.put(name, texts[0]);
    }
  }

  private static boolean isShared(String[] texts) {
    return Arrays.stream(texts).allMatch(texts[0]::equals);
  }
}
