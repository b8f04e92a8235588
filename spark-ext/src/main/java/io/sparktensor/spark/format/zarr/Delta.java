package io.sparktensor.spark.format.zarr;

import static io.sparktensor.kernels.ir.Elements.bits;
import static io.sparktensor.kernels.ir.Elements.floatBits;
import static io.sparktensor.kernels.ir.Elements.toDouble;

import com.fasterxml.jackson.databind.JsonNode;
import io.sparktensor.kernels.DType;
import io.sparktensor.spark.format.UnsupportedFile;
import io.sparktensor.spark.format.codec.Codec;
import io.sparktensor.spark.format.store.Elements;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.regex.Pattern;

/** The delta filter of numcodecs, which stores each element's difference from the one before. */
record Delta(DType sums, boolean sumsAreBig, DType differences, boolean differencesAreBig)
    implements Codec {
  private static final Pattern INTEGER = Pattern.compile("u?int(8|16|32|64)");
  private static final Pattern FLOAT = Pattern.compile("float(16|32|64)");

  static Delta of(JsonNode configuration) {
    ElementType sums = ElementType.ofNumpy(configuration, "dtype");
    ElementType differences =
        configuration.hasNonNull("astype") ? ElementType.ofNumpy(configuration, "astype") : sums;
    boolean areIntegers =
        INTEGER.matcher(sums.name()).matches() && INTEGER.matcher(differences.name()).matches();
    if (!areIntegers
        && !(FLOAT.matcher(sums.name()).matches() && sums.name().equals(differences.name()))) {
      throw UnsupportedFile.of(
          "its codec 'delta' from %s to %s cannot be read"
              .formatted(sums.name(), differences.name()));
    }
    return new Delta(
        DType.of(sums.name()),
        sums.isBigEndian(),
        DType.of(differences.name()),
        differences.isBigEndian());
  }

  @Override
  public int decode(byte[] packed, int offset, int length, byte[] target) {
    ByteBuffer in = ByteBuffer.wrap(packed).slice(offset, length).order(order(differencesAreBig));
    ByteBuffer out = Elements.wrap(target).order(order(sumsAreBig));
    long sum = 0;
    for (int i = 0; i < length / differences.bytes(); i++) {
      long next = bits(differences, in, i);
      sum =
          sums.isFloat() && i > 0
              ? floatBits(sums, toDouble(sums, sum) + toDouble(sums, next))
              : sum + next;
      switch (sums.bytes()) {
        case Byte.BYTES -> out.put((byte) sum);
        case Short.BYTES -> out.putShort((short) sum);
        case Integer.BYTES -> out.putInt((int) sum);
        default -> out.putLong(sum);
      }
    }
    return out.position();
  }

  private static ByteOrder order(boolean isBig) {
    return isBig ? ByteOrder.BIG_ENDIAN : ByteOrder.LITTLE_ENDIAN;
  }
}
