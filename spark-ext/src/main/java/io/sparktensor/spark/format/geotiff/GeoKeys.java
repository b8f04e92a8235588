package io.sparktensor.spark.format.geotiff;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ArrayNode;
import com.fasterxml.jackson.databind.node.JsonNodeFactory;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.gpu.image.TiffTags;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.List;
import java.util.Map;

/** Says where a page lies on the Earth, from GeoTIFF's tags and keys. */
final class GeoKeys {
  private static final int PIXEL_SCALE = 33550;
  private static final int TIEPOINTS = 33922;
  private static final int MATRIX = 34264;
  private static final int DIRECTORY = 34735;
  private static final int DOUBLES = 34736;
  private static final int TEXTS = 34737;

  private static final int PROJECTED = 1;
  private static final int GEOGRAPHIC = 2;
  private static final int GEOCENTRIC = 3;
  private static final int PIXEL_IS_POINT = 2;
  private static final int USER_DEFINED = 32767;
  private static final int METRE = 9001;

  /** Keys count their values in 16 bits. GeoTIFF defines about 50 keys. */
  private static final int MAX_VALUES = 1 << 16;

  private static final int MAX_KEYS = 128;

  /** GeoTIFF 1.0's names, less "GeoKey", in runs from the number of the first. */
  private static final Map<Integer, List<String>> NAMES =
      Map.of(
          1024,
          words("GTModelType GTRasterType GTCitation"),
          2048,
          words(
              """
              GeographicType GeogCitation GeogGeodeticDatum GeogPrimeMeridian GeogLinearUnits
              GeogLinearUnitSize GeogAngularUnits GeogAngularUnitSize GeogEllipsoid
              GeogSemiMajorAxis GeogSemiMinorAxis GeogInvFlattening GeogAzimuthUnits
              GeogPrimeMeridianLong GeogTOWGS84
              """),
          3072,
          words(
              """
              ProjectedCSType PCSCitation Projection ProjCoordTrans ProjLinearUnits
              ProjLinearUnitSize ProjStdParallel1 ProjStdParallel2 ProjNatOriginLong
              ProjNatOriginLat ProjFalseEasting ProjFalseNorthing ProjFalseOriginLong
              ProjFalseOriginLat ProjFalseOriginEasting ProjFalseOriginNorthing ProjCenterLong
              ProjCenterLat ProjCenterEasting ProjCenterNorthing ProjScaleAtNatOrigin
              ProjScaleAtCenter ProjAzimuthAngle ProjStraightVertPoleLong ProjRectifiedGridAngle
              """),
          4096,
          words("VerticalCSType VerticalCitation VerticalDatum VerticalUnits"));

  private GeoKeys() {}

  private static List<String> words(String text) {
    return List.of(text.strip().split("\\s+", -1));
  }

  /** Adds {@code transform} or {@code tiepoints}, and {@code crs} with what qualifies it. */
  static void describe(TiffTags tags, ObjectNode attributes) throws IOException {
    ObjectNode keys = keys(tags);
    double[] tiepoints = tags.reals(TIEPOINTS, 6 * MAX_VALUES);
    double[] transform = transform(tags, tiepoints);
    if (transform.length > 0) {
      if (keys.path("GTRasterType").asInt() == PIXEL_IS_POINT) {
        // As GDAL does, move from the first pixel's centre to its corner.
        transform[2] -= transform[0] * 0.5 + transform[1] * 0.5;
        transform[5] -= transform[3] * 0.5 + transform[4] * 0.5;
      }
      attributes.set("transform", list(transform));
    } else {
      for (int at = 0; at + 6 <= tiepoints.length; at += 6) {
        attributes.withArray("tiepoints").add(list(Arrays.copyOfRange(tiepoints, at, at + 6)));
      }
    }
    keys.remove("GTRasterType");
    int code = keys.path(codeKey(keys)).asInt();
    if (isEpsg(code)) {
      attributes.put("crs", "EPSG:" + code);
      // Some files name a system in metres, and then count in feet.
      int units = keys.path("ProjLinearUnits").asInt(METRE);
      if (units != METRE && isEpsg(units)) {
        attributes.put("linear_units", "EPSG:" + units);
      }
    } else if (!keys.isEmpty()) {
      attributes.set("crs", keys);
    }
    int vertical = keys.path("VerticalCSType").asInt();
    if (isEpsg(vertical)) {
      attributes.put("vertical_crs", "EPSG:" + vertical);
    }
  }

  private static boolean isEpsg(int code) {
    return code > 0 && code < USER_DEFINED;
  }

  /** Returns the key whose code would name the whole system, and not only a projection's base. */
  private static String codeKey(ObjectNode keys) {
    return switch (keys.path("GTModelType").asInt(PROJECTED)) {
      case PROJECTED -> "ProjectedCSType";
      case GEOGRAPHIC, GEOCENTRIC -> "GeographicType";
      default -> "";
    };
  }

  /** Returns rasterio's six numbers, or none. */
  private static double[] transform(TiffTags tags, double[] tiepoints) throws IOException {
    double[] scale = tags.reals(PIXEL_SCALE, 2);
    if (scale.length == 2 && scale[0] != 0 && scale[1] != 0) {
      double[] tie = tiepoints.length < 6 ? new double[6] : tiepoints;
      // GDAL takes north for up, even where a writer has given the scale a sign.
      double down = -Math.abs(scale[1]);
      double left = tie[3] - tie[0] * scale[0];
      return new double[] {scale[0], 0, left, 0, down, tie[4] - tie[1] * down};
    }
    double[] matrix = tags.reals(MATRIX, 17);
    return matrix.length == 16
        ? new double[] {matrix[0], matrix[1], matrix[3], matrix[4], matrix[5], matrix[7]}
        : new double[0];
  }

  /** A key is four numbers: its own, the tag that holds its values, their count and the first. */
  private static ObjectNode keys(TiffTags tags) throws IOException {
    ObjectNode keys = JsonNodeFactory.instance.objectNode();
    long[] directory = tags.numbers(DIRECTORY, MAX_VALUES);
    double[] doubles = tags.reals(DOUBLES, MAX_VALUES);
    byte[] texts = tags.bytes(TEXTS);
    long declared = directory.length < 4 ? 0 : Math.min(directory[3], MAX_KEYS);
    for (int at = 4; at <= 4 * declared && at + 4 <= directory.length; at += 4) {
      int key = (char) directory[at];
      long tag = directory[at + 1];
      int from = (char) directory[at + 3];
      int to = from + (char) directory[at + 2];
      if (tag == 0 && key != 0) {
        keys.put(name(key), from);
      } else if (tag == DOUBLES && to <= doubles.length) {
        JsonNode values = list(Arrays.copyOfRange(doubles, from, to));
        keys.set(name(key), values.size() == 1 ? values.get(0) : values);
      } else if (tag == TEXTS && from < texts.length) {
        String text =
            new String(texts, from, Math.min(to, texts.length) - from, StandardCharsets.UTF_8);
        keys.put(name(key), text.endsWith("|") ? text.substring(0, text.length() - 1) : text);
      }
    }
    return keys;
  }

  private static String name(int key) {
    List<String> run = NAMES.getOrDefault(key - key % 1024, List.of());
    return key % 1024 < run.size() ? run.get(key % 1024) : Integer.toString(key);
  }

  private static ArrayNode list(double[] values) {
    ArrayNode list = JsonNodeFactory.instance.arrayNode();
    Arrays.stream(values).forEach(list::add);
    return list;
  }
}
