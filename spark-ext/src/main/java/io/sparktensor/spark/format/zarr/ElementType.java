package io.sparktensor.spark.format.zarr;

import static io.sparktensor.kernels.ir.Elements.floatBits;

import com.fasterxml.jackson.databind.JsonNode;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * A Zarr data type.
 *
 * @param name as {@code ArrayHeader} has it; times are {@code int64}
 * @param isBigEndian false in Zarr 3, where a codec gives the order
 */
record ElementType(String name, boolean isBigEndian, boolean isTime) {
  private static final Pattern NUMPY = Pattern.compile("([<>|])([a-zA-Z])(\\d{0,9})(\\[\\w+])?");
  private static final Pattern NUMBER =
      Pattern.compile("NaN|[+-]?(Infinity|\\d{1,40}(\\.\\d{0,40})?([eE][+-]?\\d{1,3})?)");

  /** NumPy's "not a time". */
  private static final long NAT = Long.MIN_VALUE;

  /** Reads NumPy's notation, such as {@code <f4}, which Zarr 2 and numcodecs use. */
  static ElementType ofNumpy(JsonNode parent, String field) {
    if (parent.path(field).isArray()) {
      return named("compound");
    }
    String text = Fields.text(parent, field);
    Matcher parts = NUMPY.matcher(text);
    if (!parts.matches()) {
      return named(Fields.shown(text));
    }
    long bits = Byte.SIZE * Long.parseLong("0" + parts.group(3));
    boolean isTime = parts.group(2).equalsIgnoreCase("m");
    String name =
        switch (parts.group(2)) {
          case "b" -> bits == Byte.SIZE ? "bool" : text;
          case "i", "m", "M" -> "int" + bits;
          case "u" -> "uint" + bits;
          case "f" -> "float" + bits;
          case "c" -> "complex" + bits;
          case "S", "U", "T" -> "string";
          case "O" -> "object";
          default -> text;
        };
    return new ElementType(name, parts.group(1).equals(">"), isTime);
  }

  /** Takes a name of Zarr 3's. */
  static ElementType named(String name) {
    return switch (name) {
      case "numpy.datetime64", "numpy.timedelta64" -> new ElementType("int64", false, true);
      case "fixed_length_utf32", "null_terminated_bytes" -> named("string");
      case "struct", "structured" -> named("compound");
      default -> new ElementType(name, false, false);
    };
  }

  /** Returns the bits of an array's fill value. The elements are numbers. */
  long fillBits(JsonNode array) {
    DType dtype = DType.of(name);
    JsonNode fill = array.path("fill_value");
    String text = fill.isBoolean() ? (fill.booleanValue() ? "1" : "0") : fill.asText();
    if (!array.hasNonNull("fill_value") || (isTime && text.equals("NaT"))) {
      return isTime ? NAT : 0;
    }
    if (dtype.isFloat() && text.matches("0x\\p{XDigit}{" + 2 * dtype.bytes() + "}")) {
      return Long.parseUnsignedLong(text.substring(2), 16);
    }
    if (dtype.isFloat() && (fill.isNumber() || NUMBER.matcher(text).matches())) {
      return floatBits(dtype, Double.parseDouble(text));
    }
    if (!NUMBER.matcher(text).matches()) {
      throw wrongFill(array);
    }
    BigInteger value;
    try {
      value = new BigDecimal(text).toBigIntegerExact();
    } catch (ArithmeticException | NumberFormatException e) {
      throw wrongFill(array);
    }
    int bits = dtype == DType.BOOL ? 1 : Byte.SIZE * dtype.bytes();
    boolean fits =
        dtype.isSignedInteger()
            ? value.bitLength() < bits
            : value.signum() >= 0 && value.bitLength() <= bits;
    if (!fits) {
      throw wrongFill(array);
    }
    return value.longValue();
  }

  private TensorException wrongFill(JsonNode array) {
    return Fields.wrong(array, "fill_value", "a value of " + name);
  }
}
