package io.sparktensor.kernels.ir;

import io.sparktensor.kernels.DType;
import java.math.BigDecimal;
import java.math.MathContext;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Prints a tensor on one short line: {@code uint8[2, 3] [[1, 2, 3], [4, 5, 6]]}. */
public final class TensorText {
  /** An axis longer than twice this shows only its ends. */
  private static final int EDGE = 3;

  private static final int MAX_ELEMENTS_SHOWN = 64;

  private final TensorType type;
  private final ByteBuffer data;
  private final StringBuilder text = new StringBuilder();
  private int shown;

  private TensorText(TensorType type, ByteBuffer data) {
    this.type = type;
    this.data = data;
  }

  public static String of(TensorType type, ByteBuffer littleEndian) {
    TensorText printer = new TensorText(type, littleEndian.slice().order(ByteOrder.LITTLE_ENDIAN));
    printer.text.append(type.dtype()).append(type.shape()).append(' ');
    if (type.shape().size() == 0) {
      return printer.text + "[]";
    }
    printer.print(0, 0);
    return printer.text.toString();
  }

  private void print(int axis, int position) {
    if (axis == type.shape().rank()) {
      text.append(element(Elements.bits(type.dtype(), data, position)));
      shown++;
      return;
    }
    int length = type.shape().length(axis);
    text.append('[');
    for (int i = 0; i < length; i++) {
      text.append(i == 0 ? "" : ", ");
      if (shown >= MAX_ELEMENTS_SHOWN) {
        text.append("...");
        break;
      }
      if (i == EDGE && length > 2 * EDGE) {
        text.append("..., ");
        i = length - EDGE;
      }
      print(axis + 1, position * length + i);
    }
    text.append(']');
  }

  private String element(long bits) {
    DType dtype = type.dtype();
    return switch (dtype) {
      case BOOL -> Boolean.toString(bits != 0);
      case UINT64 -> Long.toUnsignedString(bits);
      case FLOAT16, BFLOAT16 -> shortest(dtype, bits);
      case FLOAT32 -> Float.toString(Float.intBitsToFloat((int) bits));
      case FLOAT64 -> Double.toString(Double.longBitsToDouble(bits));
      default -> Long.toString(bits);
    };
  }

  /** Returns the fewest digits that read back as the same 16 bits. */
  private static String shortest(DType dtype, long bits) {
    double value = Elements.toDouble(dtype, bits);
    for (int digits = 1; Double.isFinite(value) && value != 0; digits++) {
      double rounded = new BigDecimal(value).round(new MathContext(digits)).doubleValue();
      if (Elements.floatBits(dtype, rounded) == bits) {
        return Double.toString(rounded);
      }
    }
    return Double.toString(value);
  }
}
