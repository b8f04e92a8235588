package io.sparktensor.spark.row.arrow;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.spark.format.arrow.IpcArray;
import java.io.IOException;
import java.math.BigDecimal;
import java.math.BigInteger;
import java.time.Duration;
import org.apache.arrow.vector.types.DateUnit;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.commons.lang3.ArrayUtils;
import org.apache.spark.sql.execution.vectorized.WritableColumnVector;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;

/** Decodes booleans, numbers and times that are not NULL, to the types of {@link SqlTypes}. */
final class ScalarDecoders {
  private static final long MILLISECONDS_A_DAY = 86_400_000;

  private interface Copy {
    void put(WritableColumnVector target, int row, int count, byte[] source, int offset);
  }

  /** For values that Spark stores as Arrow does, so that many can be copied at once. */
  private record Copying(IpcArray node, int width, Copy copy, Decoder single) implements Decoder {
    @Override
    public void append(long index, WritableColumnVector target) throws IOException {
      single.append(index, target);
    }

    @Override
    public void appendAll(long index, int count, WritableColumnVector target) throws IOException {
      byte[] bytes = node.values().bytesAt(index * width, count * width);
      target.reserve(target.getElementsAppended() + count);
      copy.put(target, target.getElementsAppended(), count, bytes, 0);
      target.addElementsAppended(count);
    }
  }

  private ScalarDecoders() {}

  static Decoder of(IpcArray node) {
    ArrowType type = node.type();
    return switch (type.getTypeID()) {
      case Bool -> (index, target) -> target.appendBoolean(node.values().bit(index));
      case Int -> integers(node, (ArrowType.Int) type);
      case FloatingPoint -> floats(node, (ArrowType.FloatingPoint) type);
      case Decimal -> decimals(node, (ArrowType.Decimal) type);
      case Date ->
          ((ArrowType.Date) type).getUnit() == DateUnit.DAY
              ? (index, target) -> target.appendInt((int) node.integer(index, 4))
              : (index, target) -> target.appendInt(days(node.integer(index, 8)));
      case Timestamp -> microseconds(node, ((ArrowType.Timestamp) type).getUnit(), 8);
      case Duration -> microseconds(node, ((ArrowType.Duration) type).getUnit(), 8);
      case Time -> {
        ArrowType.Time time = (ArrowType.Time) type;
        yield microseconds(node, time.getUnit(), time.getBitWidth() / Byte.SIZE);
      }
      default -> throw new IllegalArgumentException(type + " is not a scalar");
    };
  }

  private static Decoder integers(IpcArray node, ArrowType.Int type) {
    if (type.getIsSigned()) {
      return switch (type.getBitWidth()) {
        case 8 ->
            new Copying(
                node,
                1,
                WritableColumnVector::putBytes,
                (index, target) -> target.appendByte((byte) node.integer(index, 1)));
        case 16 -> (index, target) -> target.appendShort((short) node.integer(index, 2));
        case 32 ->
            new Copying(
                node,
                4,
                WritableColumnVector::putIntsLittleEndian,
                (index, target) -> target.appendInt((int) node.integer(index, 4)));
        default ->
            new Copying(
                node,
                8,
                WritableColumnVector::putLongsLittleEndian,
                (index, target) -> target.appendLong(node.integer(index, 8)));
      };
    }
    return switch (type.getBitWidth()) {
      case 8 -> (index, target) -> target.appendShort((short) (node.integer(index, 1) & 0xFF));
      case 16 -> (index, target) -> target.appendInt((int) node.integer(index, 2) & 0xFFFF);
      case 32 -> (index, target) -> target.appendLong(node.integer(index, 4) & 0xFFFF_FFFFL);
      default ->
          (index, target) ->
              appendDecimal(new BigInteger(Long.toUnsignedString(node.integer(index, 8))), target);
    };
  }

  private static Decoder floats(IpcArray node, ArrowType.FloatingPoint type) {
    return switch (type.getPrecision()) {
      case HALF ->
          (index, target) ->
              target.appendFloat(Elements.halfToFloat((int) node.integer(index, 2) & 0xFFFF));
      case SINGLE ->
          new Copying(
              node,
              4,
              WritableColumnVector::putFloatsLittleEndian,
              (index, target) ->
                  target.appendFloat(Float.intBitsToFloat((int) node.integer(index, 4))));
      case DOUBLE ->
          new Copying(
              node,
              8,
              WritableColumnVector::putDoublesLittleEndian,
              (index, target) ->
                  target.appendDouble(Double.longBitsToDouble(node.integer(index, 8))));
    };
  }

  private static Decoder decimals(IpcArray node, ArrowType.Decimal type) {
    int width = type.getBitWidth() / Byte.SIZE;
    return (index, target) -> {
      byte[] bytes = node.values().bytesAt(index * width, width);
      ArrayUtils.reverse(bytes);
      appendDecimal(new BigInteger(bytes), target);
    };
  }

  private static void appendDecimal(BigInteger unscaled, WritableColumnVector target) {
    DecimalType type = (DecimalType) target.dataType();
    BigDecimal value = new BigDecimal(unscaled, type.scale());
    if (value.precision() > type.precision()) {
      throw new TensorException("%s does not fit %s".formatted(value, type.simpleString()));
    }
    target.putDecimal(target.appendNotNull(), Decimal.apply(value), type.precision());
  }

  private static int days(long milliseconds) {
    long days = Math.floorDiv(milliseconds, MILLISECONDS_A_DAY);
    if (days != (int) days) {
      throw new TensorException("day %s is out of range for a date".formatted(days));
    }
    return (int) days;
  }

  private static Decoder microseconds(
      IpcArray node, org.apache.arrow.vector.types.TimeUnit unit, int width) {
    return switch (unit) {
      case SECOND -> scaled(node, width, 1_000_000);
      case MILLISECOND -> scaled(node, width, 1_000);
      case MICROSECOND -> scaled(node, width, 1);
      case NANOSECOND ->
          (index, target) -> target.appendLong(Math.floorDiv(node.integer(index, width), 1_000));
    };
  }

  private static Decoder scaled(IpcArray node, int width, long factor) {
    return (index, target) -> {
      long value = node.integer(index, width);
      try {
        target.appendLong(Math.multiplyExact(value, factor));
      } catch (ArithmeticException e) {
        throw new TensorException(
            "%s of %s is out of range in microseconds".formatted(value, node.type()), e);
      }
    };
  }
}
