package io.sparktensor.spark.row.input;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elements;
import java.math.BigDecimal;
import java.math.BigInteger;
import org.apache.spark.sql.types.Decimal;
import org.apache.spark.sql.types.DecimalType;
import org.jspecify.annotations.Nullable;

/** Converts SQL's decimals without losing the digits of a whole number. */
final class Decimals {
  /** A double holds every integer of this many digits. */
  private static final int EXACT_DIGITS = 15;

  private Decimals() {}

  static double toDouble(Decimal value, DecimalType type) {
    double nearest = value.toDouble();
    if (type.scale() == 0
        && type.precision() > EXACT_DIGITS
        && new BigDecimal(nearest).compareTo(value.toJavaBigDecimal()) != 0) {
      throw new TensorException(
          "a decimal gives float64, which cannot hold %s exactly; use tensor(values, 'int64') or 'uint64' to keep its digits, or CAST it to DOUBLE to round it"
              .formatted(value.toJavaBigDecimal().toPlainString()));
    }
    return nearest;
  }

  /** Stores an integer element. A type with a fraction truncates and saturates, as a float does. */
  static void put(
      Decimal value, DecimalType type, DType dtype, @Nullable Object base, long offset) {
    BigInteger whole = value.toJavaBigDecimal().toBigInteger();
    boolean fits =
        dtype == DType.UINT64
            ? whole.signum() >= 0 && whole.bitLength() <= Long.SIZE
            : whole.bitLength() < Long.SIZE && Elements.holds(dtype, whole.longValue());
    if (!fits && type.scale() == 0) {
      throw new TensorException("%s is out of range for %s".formatted(whole, dtype));
    }
    long limit = whole.signum() < 0 ? Elements.min(dtype) : Elements.max(dtype);
    SqlNumbers.put(dtype, fits ? whole.longValue() : limit, base, offset);
  }
}
