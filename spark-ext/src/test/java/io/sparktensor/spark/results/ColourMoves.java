package io.sparktensor.spark.results;

import io.sparktensor.spark.results.reference.NaiveTensor;
import java.util.List;
import java.util.function.Function;

/** Steps that change colours. Each first views the tensor so far as images. */
final class ColourMoves {
  static final List<Move> ALL =
      List.of(
          onImages(dice -> scaling("tensor_adjust_brightness", dice)),
          onImages(dice -> scaling("tensor_adjust_contrast", dice)),
          onImages(dice -> scaling("tensor_adjust_saturation", dice)),
          onImages(
              dice ->
                  Call.of("tensor_adjust_hue").with("factor", dice.data().nextInt(-13, 13) / 24.0)),
          onImages(dice -> Call.of("tensor_grayscale")),
          onImages(ColourMoves::jitter));

  private ColourMoves() {}

  private static Move onImages(Function<Dice, Call> call) {
    return (dice, t) -> List.of(images(dice, t), call.apply(dice));
  }

  /** One image or two, which repeat elements if there are few. */
  private static Call images(Dice dice, NaiveTensor t) {
    int bands = dice.family().nextInt(5) == 0 ? 1 : 3;
    int width = dice.size(1, 6);
    int line = width * bands;
    int height = t.count() >= line ? t.count() / line : Math.min(t.count(), 2);
    int step = t.count() >= line ? 1 : 0;
    int bandStep = t.count() >= bands ? 1 : 0;
    Call view = Call.of("tensor_as_strided");
    return dice.family().nextInt(3) == 0
        ? view.with("shape", new int[] {2, height / 2, width, bands})
            .with("strides", new int[] {line * step, 2 * line * step, bands * step, bandStep})
        : view.with("shape", new int[] {height, width, bands})
            .with("strides", new int[] {line * step, bands * step, bandStep});
  }

  private static Call scaling(String function, Dice dice) {
    return Call.of(function).with("factor", dice.data().nextInt(-1, 25) / 10.0);
  }

  private static Call jitter(Dice dice) {
    long key = dice.data().nextLong();
    return Call.of("tensor_random_color_jitter")
        .with("key", dice.gives("key") ? key : "photo " + key)
        .maybe(dice, "seed", dice.data().nextInt())
        .with("brightness", dice.oneOf(List.of(0.0, 0.4, 1.5)))
        .with("contrast", dice.oneOf(List.of(0.0, 0.3, 0.8)))
        .maybe(dice, "saturation", new double[] {0.5, dice.oneOf(List.of(0.5, 2.0))})
        .with("hue", dice.oneOf(List.of(0.0, 0.1, 0.5)));
  }
}
