package io.sparktensor.spark.row.output;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Elements;
import io.sparktensor.spark.row.input.SqlNumbers;
import org.apache.spark.unsafe.Platform;

/** Hands integer elements to a SQL integer type that cannot hold every value of their dtype. */
final class Narrowing {
  private Narrowing() {}

  /**
   * Reads the bits of the element at {@code address}, and refuses an integer that {@code to} cannot
   * hold.
   */
  static long read(DType from, long address, DType to) {
    long signed =
        switch (from.bytes()) {
          case 1 -> Platform.getByte(null, address);
          case 2 -> Platform.getShort(null, address);
          case 4 -> Platform.getInt(null, address);
          default -> Platform.getLong(null, address);
        };
    boolean unsigned = from.isUnsignedInteger();
    long value = unsigned ? signed & Elements.max(from) : signed;
    if (from != to && ((unsigned && value < 0) || !Elements.holds(to, value))) {
      throw new TensorException(
          "%s is out of range for %s; ask for a wider type, or wrap it with tensor_cast"
              .formatted(
                  unsigned ? Long.toUnsignedString(value) : Long.toString(value),
                  SqlNumbers.sqlType(to).sql()));
    }
    return value;
  }

  static void copy(DType from, long address, int length, DType to, byte[] buffer, long offset) {
    for (long index = 0; index < length; index++) {
      long value = read(from, address + index * from.bytes(), to);
      SqlNumbers.put(to, value, buffer, offset + index * to.bytes());
    }
  }
}
