package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.SplittableRandom;
import java.util.function.LongFunction;

/** The seeded draws, as docs/random.md describes them. */
final class NaiveDraws {
  private NaiveDraws() {}

  static boolean flips(Arguments arguments, long axis, double chance) {
    return uniform("tensor_random_flip", arguments, axis) < chance;
  }

  static int origin(Arguments arguments, long axis, int margin) {
    return (int) (uniform("tensor_random_crop", arguments, axis) * (margin + 1));
  }

  static NaiveTensor uniformNoise(Arguments arguments) {
    return noise(
        "tensor_rand", arguments, word -> Element.nearest(DType.FLOAT32, (word >>> 40) / 0x1p24));
  }

  /** With the true logarithm and sine, from which the documented series stray by a few units. */
  static NaiveTensor normalNoise(Arguments arguments) {
    return noise(
        "tensor_randn",
        arguments,
        word -> {
          float u = (float) (((word >>> 24) + 1) / 0x1p40);
          double angle = Math.PI * (((word & 0xFF_FFFF) + 0.5) / 0x1p24 - 0.5);
          double draw = Math.sqrt(-2 * Math.log(u)) * Math.sin(angle);
          return Mathematics.within(DType.FLOAT32, draw, draw, 4);
        });
  }

  private static NaiveTensor noise(
      String function, Arguments arguments, LongFunction<Element> draw) {
    SplittableRandom words = new SplittableRandom(state(function, arguments));
    return new NaiveTensor(
        DType.FLOAT32, arguments.sizes("shape"), at -> draw.apply(words.nextLong()));
  }

  static double uniform(String function, Arguments arguments, long axis) {
    return (absorb(state(function, arguments), axis) >>> 11) / 0x1p53;
  }

  private static long state(String function, Arguments arguments) {
    long key =
        arguments.get("key") instanceof String text ? digest(text) : arguments.integers("key")[0];
    return absorb(absorb(digest(function), arguments.integer("seed", 0)), key);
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
