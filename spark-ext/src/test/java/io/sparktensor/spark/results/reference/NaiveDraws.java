package io.sparktensor.spark.results.reference;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.SplittableRandom;

/** The seeded draws, as docs/random.md describes them. */
final class NaiveDraws {
  private NaiveDraws() {}

  static boolean flips(Arguments arguments, long axis, double chance) {
    return uniform("tensor_random_flip", arguments, axis) < chance;
  }

  static int origin(Arguments arguments, long axis, int margin) {
    return (int) (uniform("tensor_random_crop", arguments, axis) * (margin + 1));
  }

  private static double uniform(String function, Arguments arguments, long axis) {
    long key =
        arguments.get("key") instanceof String text ? digest(text) : arguments.integer("key", 0);
    long state = absorb(absorb(absorb(digest(function), arguments.integer("seed", 0)), key), axis);
    return (state >>> 11) / 0x1p53;
  }

  private static long digest(String text) {
    byte[] data = text.getBytes(StandardCharsets.UTF_8);
    ByteBuffer words =
        ByteBuffer.wrap(Arrays.copyOf(data, data.length + 7)).order(ByteOrder.LITTLE_ENDIAN);
    long state = absorb(0, data.length);
    while (words.position() < data.length) {
      state = absorb(state, words.getLong());
    }
    return state;
  }

  /** The JDK's generator is SplitMix64, so its first output is one step of the hash. */
  private static long absorb(long state, long word) {
    return new SplittableRandom(state ^ word).nextLong();
  }
}
