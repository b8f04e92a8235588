package io.sparktensor.kernels.ops;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.kernels.DType;
import java.nio.charset.StandardCharsets;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Stored results depend on these draws. They come from the Python in docs/random.md. */
class DrawsTest {
  /** A key that starts with {@code =} is text. */
  @ParameterizedTest
  @CsvSource({
    "tensor_random_flip, 0, 0, 0, 0.4836380061569382",
    "tensor_random_flip, 1, 0, 1, 0.6450960265232408",
    "tensor_random_flip, -5, 7, -1, 0.8696229941281981",
    "tensor_random_crop, 42, 3, 0, 0.5097331600233038",
    "tensor_random_crop, 9223372036854775807, -1, 1, 0.5844443981349268",
    "tensor_random_crop, '=cat.jpg', 0, 0, 0.15387635709574354",
    "tensor_random_flip, '=photos/größe 1.png', 2, 1, 0.9753691006413329",
    "tensor_random_flip, '=', 0, 0, 0.759495206526739",
  })
  void drawsNeverChange(String function, String key, long seed, long axis, double expected) {
    long keyBits =
        key.startsWith("=")
            ? Draws.digest(key.substring(1).getBytes(StandardCharsets.UTF_8))
            : Long.parseLong(key);
    Draws.Uniform draw =
        Draws.uniform(
            function,
            WeakNumber.literal(function, DType.INT64, keyBits),
            WeakNumber.literal(function, DType.INT64, seed),
            axis);
    assertThat(draw.of(null, 0)).isEqualTo(expected);
  }
}
