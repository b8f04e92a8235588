package io.sparktensor.kernels.ops;

import io.sparktensor.kernels.ir.RowValue;
import io.sparktensor.kernels.ir.Rows;
import io.sparktensor.kernels.ir.Scalar;
import io.sparktensor.kernels.ir.Term;
import java.nio.charset.StandardCharsets;

/** Seeded draws. Users' stored results depend on every detail here: see docs/random.md. */
public final class Draws {
  private static final long INCREMENT = 0x9E37_79B9_7F4A_7C15L;
  private static final long FIRST_MIX = 0xBF58_476D_1CE4_E5B9L;
  private static final long SECOND_MIX = 0x94D0_49BB_1331_11EBL;

  private Draws() {}

  /** Returns the 64 bits that stand for a text or binary key. */
  public static long digest(byte[] bytes) {
    long hash = absorb(0, bytes.length);
    for (int start = 0; start < bytes.length; start += Long.BYTES) {
      long word = 0;
      for (int i = Math.min(start + Long.BYTES, bytes.length) - 1; i >= start; i--) {
        word = word << 8 | (bytes[i] & 0xFF);
      }
      hash = absorb(hash, word);
    }
    return hash;
  }

  /** One row's draw, uniform in [0, 1). */
  @FunctionalInterface
  public interface Uniform {
    double of(Rows rows, int row);
  }

  public static Uniform uniform(String function, WeakNumber key, WeakNumber seed, long axis) {
    long start = digest(function.getBytes(StandardCharsets.UTF_8));
    RowValue keys = key.bits();
    RowValue seeds = seed.bits();
    return (rows, row) -> uniform(start, seeds.of(rows, row), keys.of(rows, row), axis);
  }

  /** Returns one draw. {@code function} is the {@link #digest} of the function's name. */
  public static double uniform(long function, long seed, long key, long axis) {
    return (absorb(absorb(absorb(function, seed), key), axis) >>> 11) * 0x1p-53;
  }

  /** Returns 64 bits for each element of a tensor: SplitMix64's outputs, in row-major order. */
  static Term wordAtPosition(String function, WeakNumber key, WeakNumber seed) {
    long start = digest(function.getBytes(StandardCharsets.UTF_8));
    RowValue keys = key.bits();
    RowValue seeds = seed.bits();
    Term first =
        Term.rowValue(
            Scalar.LONG,
            (rows, row) ->
                absorb(absorb(start, seeds.of(rows, row)), keys.of(rows, row)) + INCREMENT);
    Term z = first.plus(Term.position().to(Scalar.LONG).times(first.like(INCREMENT)));
    z = xorShifted(z, 30).times(z.like(FIRST_MIX));
    z = xorShifted(z, 27).times(z.like(SECOND_MIX));
    return xorShifted(z, 31);
  }

  private static Term xorShifted(Term z, int bits) {
    return z.xor(Bitwise.shiftInZeros(z, z.like(bits)));
  }

  /** Returns SplitMix64's first output from the state {@code hash ^ word}. */
  private static long absorb(long hash, long word) {
    long z = (hash ^ word) + INCREMENT;
    z = (z ^ (z >>> 30)) * FIRST_MIX;
    z = (z ^ (z >>> 27)) * SECOND_MIX;
    return z ^ (z >>> 31);
  }
}
