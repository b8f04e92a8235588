package io.sparktensor.gpu.npy;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import java.math.BigInteger;
import java.nio.ByteOrder;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * The Python dictionary that describes a {@code .npy}, such as {@code {'descr': '<f4',
 * 'fortran_order': False, 'shape': (3, 4), }}. It is matched as text, never evaluated.
 */
record NpyHeader(DType dtype, ByteOrder byteOrder, boolean fortranOrder, List<Long> shape) {
  /** NumPy's own limit. */
  private static final int MAX_AXES = 64;

  private static final Pattern OPEN = token("\\{");
  private static final Pattern CLOSE = token("\\}[\\s\\x00]*+\\z");
  private static final Pattern KEY = token("u?['\"](descr|fortran_order|shape)['\"]\\s*+:");
  private static final Pattern SEPARATOR = token(",|(?=[})])");
  private static final Pattern FIELDS = token("\\[");
  private static final Pattern DESCR = token("u?['\"]([^'\"]{1,40})['\"]");
  private static final Pattern BOOLEAN = token("(True|False)");
  private static final Pattern TUPLE_OPEN = token("\\(");
  private static final Pattern TUPLE_CLOSE = token("\\)");
  // Python 2 wrote an L after a long.
  private static final Pattern LENGTH = token("(-?\\d{1,40})L?");

  static NpyHeader parse(String text) {
    Tokens tokens = new Tokens(text);
    String descr = null;
    Boolean fortranOrder = null;
    List<Long> shape = null;
    tokens.expect(OPEN);
    while (!tokens.accept(CLOSE)) {
      switch (tokens.expect(KEY).group(1)) {
        case "descr" -> descr = descr(tokens);
        case "shape" -> shape = shape(tokens);
        default -> fortranOrder = tokens.expect(BOOLEAN).group(1).equals("True");
      }
      tokens.expect(SEPARATOR);
    }
    if (descr == null || fortranOrder == null || shape == null) {
      throw new TensorException(
          "the header lacks descr, fortran_order or shape: " + tokens.excerpt());
    }
    ByteOrder order = descr.startsWith(">") ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
    return new NpyHeader(dtype(descr), order, fortranOrder, shape);
  }

  private static String descr(Tokens tokens) {
    if (tokens.accept(FIELDS)) {
      throw new TensorException(
          "a structured array is not a tensor; save each field as an array of its own");
    }
    return tokens.expect(DESCR).group(1);
  }

  private static List<Long> shape(Tokens tokens) {
    List<Long> shape = new ArrayList<>();
    tokens.expect(TUPLE_OPEN);
    while (!tokens.accept(TUPLE_CLOSE)) {
      BigInteger length = new BigInteger(tokens.expect(LENGTH).group(1));
      if (length.signum() < 0 || length.bitLength() >= Long.SIZE) {
        throw new TensorException("the header's shape has an impossible length, " + length);
      }
      if (shape.size() == MAX_AXES) {
        throw new TensorException("the header's shape has more than " + MAX_AXES + " axes");
      }
      shape.add(length.longValue());
      tokens.expect(SEPARATOR);
    }
    return List.copyOf(shape);
  }

  private static DType dtype(String descr) {
    String code = "<>|=".indexOf(descr.charAt(0)) < 0 ? descr : descr.substring(1);
    return switch (code) {
      case "b1", "?" -> DType.BOOL;
      case "i1" -> DType.INT8;
      case "i2" -> DType.INT16;
      case "i4" -> DType.INT32;
      case "i8" -> DType.INT64;
      case "u1" -> DType.UINT8;
      case "u2" -> DType.UINT16;
      case "u4" -> DType.UINT32;
      case "u8" -> DType.UINT64;
      case "f2" -> DType.FLOAT16;
      case "f4" -> DType.FLOAT32;
      case "f8" -> DType.FLOAT64;
      default ->
          throw new TensorException(
              "dtype '"
                  + descr
                  + "' "
                  + refusal(code)
                  + "; in a .npz, option name picks the other arrays");
    };
  }

  private static String refusal(String code) {
    return switch (code.isEmpty() ? ' ' : code.charAt(0)) {
      case 'O' -> "holds pickled Python objects, which are never loaded; save arrays of numbers";
      case 'c' -> "is complex; save the real and imaginary parts along an axis of length 2";
      case 'S', 'U', 'a' -> "is text, which a tensor cannot hold";
      case 'M', 'm' -> "is a date or a duration; save it as int64";
      case 'V' -> "is raw bytes, as NumPy saves bfloat16 and other types it lacks; save as float32";
      default -> "is not one that a tensor can hold; save it as one of " + List.of(DType.values());
    };
  }

  private static Pattern token(String pattern) {
    return Pattern.compile("\\s*+(?:" + pattern + ")");
  }

  private static final class Tokens {
    private static final int EXCERPT_LENGTH = 120;

    private final String text;
    private final Matcher matcher;
    private int position;

    Tokens(String text) {
      this.text = text;
      this.matcher = OPEN.matcher(text);
    }

    boolean accept(Pattern token) {
      boolean found = matcher.usePattern(token).region(position, text.length()).lookingAt();
      if (found) {
        position = matcher.end();
      }
      return found;
    }

    Matcher expect(Pattern token) {
      if (!accept(token)) {
        throw new TensorException(
            "the header is malformed at character %s: %s".formatted(position, excerpt()));
      }
      return matcher;
    }

    String excerpt() {
      String start = text.substring(0, Math.min(text.length(), EXCERPT_LENGTH));
      return start.strip().replaceAll("[^ -~]", "?");
    }
  }
}
