package io.sparktensor.spark.format.store;

import static io.sparktensor.kernels.ir.Elements.floatBits;
import static io.sparktensor.kernels.ir.Elements.toDouble;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.spark.format.UnsupportedFile;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.stream.IntStream;
import org.apache.commons.lang3.StringUtils;
import org.jspecify.annotations.Nullable;

/**
 * What an array's attributes make of its stored elements, by the rules of xarray's {@code
 * mask_and_scale}: an element is converted, then masked, scaled and offset.
 */
public final class Decoding {
  private static final String SCALE = "scale_factor";
  private static final String OFFSET = "add_offset";

  /** The stored dtype, after {@code _Unsigned}. */
  private final DType source;

  /** The dtype in which xarray masks and scales. */
  private final DType working;

  private final DType result;
  private final double[] missing;
  private final @Nullable JsonNode scale;
  private final @Nullable JsonNode offset;

  /** Without an attribute these are 1 and -0, which change no number. */
  private final double factor;

  private final double summand;

  /**
   * Returns the array as xarray decodes it, with the same attributes. If they make no sense, it
   * keeps its header and refuses to open.
   */
  public static ArrayStore.Entry of(ArrayStore.Entry stored) {
    ArrayHeader header = stored.header();
    if (!header.holdsNumbers()) {
      return stored;
    }
    List<Decoding> bands;
    try {
      bands = byBand(header);
    } catch (TensorException e) {
      return new ArrayStore.Entry(
          header,
          tile -> {
            throw e;
          });
    }
    Decoding decoding = bands.get(0);
    if (decoding.keepsBits() && decoding.result == header.dtype()) {
      return stored;
    }
    return new ArrayStore.Entry(
        new ArrayHeader(
            decoding.result.toString(),
            header.shape(),
            header.chunks(),
            header.dimensions(),
            header.attributes()),
        tile -> DecodingArray.of(stored.opener().open(tile), bands));
  }

  /**
   * Returns one for the whole array, or one for each band. A GeoTIFF's bands may each have their
   * own scale and offset, as rioxarray reads them.
   */
  private static List<Decoding> byBand(ArrayHeader header) {
    ObjectNode attributes = header.attributes();
    List<@Nullable String> dimensions = header.dimensions();
    int last = header.shape().size() - 1;
    boolean hasBands = dimensions != null && last >= 0 && "band".equals(dimensions.get(last));
    long count = hasBands ? header.shape().get(last) : 0;
    List<JsonNode> scales = perBand(attributes.path(SCALE), count);
    List<JsonNode> offsets = perBand(attributes.path(OFFSET), count);
    Map<List<JsonNode>, Decoding> distinct = new HashMap<>();
    List<Decoding> bands = new ArrayList<>();
    for (int band = 0; band < Math.max(scales.size(), offsets.size()); band++) {
      bands.add(
          distinct.computeIfAbsent(
              List.of(scales.get(band % scales.size()), offsets.get(band % offsets.size())),
              pair -> new Decoding(header.dtype(), attributes, pair.get(0), pair.get(1))));
      if (bands.get(band).result != bands.get(0).result) {
        throw refusal(SCALE, attributes.path(SCALE), "numbers of one type");
      }
    }
    return bands;
  }

  private static List<JsonNode> perBand(JsonNode given, long bands) {
    boolean isList = given.isArray() && bands > 1 && given.size() == bands;
    return isList ? IntStream.range(0, given.size()).mapToObj(given::get).toList() : List.of(given);
  }

  private Decoding(DType stored, JsonNode attributes, JsonNode scaleFactor, JsonNode addOffset) {
    source = withSign(stored, attributes.path("_Unsigned").textValue());
    scale = number(SCALE, scaleFactor);
    offset = number(OFFSET, addOffset);
    factor = scale == null ? 1 : scale.doubleValue();
    summand = offset == null ? -0.0 : offset.doubleValue();
    List<JsonNode> fills = marks(attributes, "_FillValue");
    List<JsonNode> others = marks(attributes, "missing_value");
    // xarray would turn masked booleans into Python objects.
    boolean masks = stored != DType.BOOL && !(fills.isEmpty() && others.isEmpty());
    boolean hasMark = attributes.hasNonNull("_FillValue") || attributes.hasNonNull("missing_value");
    if (scale == null && offset == null) {
      working =
          !masks || source.isFloat() ? source : source.bytes() <= 2 ? DType.FLOAT32 : DType.FLOAT64;
    } else {
      working = source.isFloat() && hasMark && !masks ? source : scaledType(masks);
    }
    result = "bool".equals(attributes.path("dtype").textValue()) ? DType.BOOL : working;
    missing = masks ? missing(stored, fills, others) : new double[0];
  }

  private static DType withSign(DType stored, @Nullable String unsigned) {
    if (stored.isSignedInteger() && "true".equals(unsigned)) {
      return DType.of("u" + stored);
    }
    if (stored.isUnsignedInteger() && "false".equals(unsigned)) {
      return DType.of(stored.toString().substring(1));
    }
    return stored;
  }

  private static @Nullable JsonNode number(String name, JsonNode given) {
    if (given.isMissingNode() || given.isNull()) {
      return null;
    }
    JsonNode value = given.isArray() && given.size() == 1 ? given.get(0) : given;
    if (!value.isNumber()) {
      throw refusal(name, given, "one number");
    }
    return value;
  }

  /** Returns an attribute's values but for NaN. A text is among them, and matches no element. */
  private static List<JsonNode> marks(JsonNode attributes, String name) {
    List<JsonNode> marks = new ArrayList<>();
    if (attributes.hasNonNull(name)) {
      JsonNode given = attributes.get(name);
      for (JsonNode value : given.isArray() ? given : List.of(given)) {
        if (value.isContainerNode()) {
          throw refusal(name, given, "a number or a list of numbers");
        }
        if (!value.isNull() && !Double.isNaN(value.doubleValue())) {
          marks.add(value);
        }
      }
    }
    return marks;
  }

  private static TensorException refusal(String name, JsonNode value, String expected) {
    return UnsupportedFile.of(
        "its attribute %s is %s, not %s; option decode=false reads the stored values"
            .formatted(name, StringUtils.abbreviate(value.toString(), 60), expected));
  }

  /** xarray's {@code _choose_float_dtype}. */
  private DType scaledType(boolean masks) {
    if (scale == null || !(scale.isFloat() || scale.isIntegralNumber())) {
      return DType.FLOAT64;
    }
    if (scale.isIntegralNumber()) {
      // xarray takes the factor's type even for floats and NaNs, and truncates them or fails.
      return offset == null && !masks && !source.isFloat() ? DType.INT64 : DType.FLOAT64;
    }
    boolean isInt32 = source == DType.INT32 || source == DType.UINT32;
    return offset == null || (offset.isFloat() && !isInt32) ? DType.FLOAT32 : DType.FLOAT64;
  }

  private double[] missing(DType stored, List<JsonNode> fills, List<JsonNode> others) {
    List<Double> values = new ArrayList<>();
    for (JsonNode other : others) {
      if (other.isNumber()) {
        values.add(other.doubleValue());
      }
    }
    for (JsonNode fill : fills) {
      if (fill.isNumber() && source == stored) {
        values.add(fill.doubleValue());
      } else if (fill.isNumber()) {
        // Only the fill value changes its sign with the data.
        values.removeIf(value -> value == fill.doubleValue());
        int spare = Long.SIZE - Byte.SIZE * source.bytes();
        long bits = fill.longValue() << spare;
        values.add(source.isSignedInteger() ? (double) (bits >> spare) : convert(bits >>> spare));
      }
    }
    // Adding zero makes the two zeros one.
    return values.stream().mapToDouble(value -> value + 0.0).distinct().sorted().toArray();
  }

  DType source() {
    return source;
  }

  DType result() {
    return result;
  }

  /** Returns the values that become NaN. */
  double[] missing() {
    return missing.clone();
  }

  boolean onlyMasks() {
    return source == result && source == working && scale == null && offset == null;
  }

  boolean keepsBits() {
    return onlyMasks() && missing.length == 0;
  }

  /** Returns the bits of the decoded element, given those of the stored one. */
  long apply(long bits) {
    if (!working.isFloat()) {
      long value = scale == null ? bits : bits * scale.longValue();
      return result == DType.BOOL && value != 0 ? 1 : value;
    }
    double value = convert(bits);
    // A float32 operation gives what the float64 one does, rounded.
    value = isMissing(value) ? Double.NaN : round(round(value * factor) + summand);
    return result == DType.BOOL ? (value == 0 ? 0 : 1) : floatBits(result, value);
  }

  /** As {@link #apply}, for a result of float64. */
  double applyToDouble(double value) {
    return isMissing(value) ? Double.NaN : value * factor + summand;
  }

  private boolean isMissing(double value) {
    return missing.length == 1
        ? value == missing[0]
        : Arrays.binarySearch(missing, value + 0.0) >= 0;
  }

  private double convert(long bits) {
    if (working == DType.FLOAT32 && !source.isFloat()) {
      // By way of a double, 64 bits would be rounded twice.
      return source == DType.UINT64 && bits < 0
          ? (float) ((bits >>> 1) | (bits & 1)) * 2
          : (float) bits;
    }
    return round(toDouble(source, bits));
  }

  private double round(double value) {
    return working == DType.FLOAT64 ? value : toDouble(working, floatBits(working, value));
  }
}
