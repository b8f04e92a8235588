package io.sparktensor.spark.results;

import static io.sparktensor.spark.results.Move.one;

import io.sparktensor.kernels.DType;
import io.sparktensor.spark.results.reference.Element;
import io.sparktensor.spark.results.reference.NaiveTensor;
import java.util.Arrays;
import java.util.List;

/** Steps that filter, warp or take spectra. */
final class FilterMoves {
  private static final List<String> MODES =
      List.of("constant", "edge", "reflect", "symmetric", "wrap", "valid");

  static final List<Move> ALL =
      List.of(
          one(FilterMoves::correlate),
          one(FilterMoves::blur),
          one(FilterMoves::affine),
          one((dice, t) -> sampling(dice, Call.of("tensor_rotate").with("degrees", degrees(dice)))),
          one((dice, t) -> Call.of("tensor_rfft").maybe(dice, "n", dice.size(1, 40))),
          (dice, t) ->
              List.of(
                  Call.of("tensor_reshape").with("shape", new int[] {dice.size(1, 2), -1, 2}),
                  Call.of("tensor_irfft").maybe(dice, "n", dice.size(1, 40))),
          one(FilterMoves::spectrogram));

  private FilterMoves() {}

  private static Call correlate(Dice dice, NaiveTensor t) {
    int[] axes = dice.axes(t.rank(), dice.axisCount(t.rank()));
    int[] shape = Arrays.stream(axes).map(axis -> dice.size(1, axes.length == 1 ? 9 : 4)).toArray();
    return Call.of("tensor_correlate")
        .with("kernel", dice.tensor(dice.dtype(), shape))
        .maybe(dice, "mode", dice.oneOf(MODES))
        .maybe(dice, "value", dice.size(-8, 8) / 4.0)
        .maybe(dice, "axes", axes);
  }

  private static Call blur(Dice dice, NaiveTensor t) {
    int[] axes =
        dice.axes(t.rank(), dice.gives("axes") ? Math.min(dice.axisCount(t.rank()), 2) : 2);
    double[] sigmas = Arrays.stream(axes).mapToDouble(axis -> dice.size(0, 12) / 10.0).toArray();
    return Call.of("tensor_gaussian_blur")
        .with("sigma", dice.gives("sigma") ? sigmas : dice.size(0, 12) / 10.0)
        .maybe(dice, "axes", axes)
        .maybe(dice, "mode", dice.oneOf(MODES.subList(0, 5)));
  }

  private static Call affine(Dice dice, NaiveTensor t) {
    double unit = dice.family().nextBoolean() ? 0.25 : 0.2137;
    NaiveTensor matrix =
        new NaiveTensor(
            DType.FLOAT64,
            new int[] {2, 3},
            index -> Element.nearest(DType.FLOAT64, dice.data().nextInt(-3, 7) * unit));
    return sampling(
        dice,
        Call.of("tensor_affine")
            .with("matrix", matrix)
            .maybe(dice, "size", new int[] {dice.size(0, 7), dice.size(1, 7)}));
  }

  private static double degrees(Dice dice) {
    return dice.data().nextInt(3) == 0
        ? 90.0 * dice.data().nextInt(-5, 6)
        : dice.data().nextDouble(-400, 400);
  }

  private static Call sampling(Dice dice, Call call) {
    return call.maybe(dice, "method", dice.oneOf(List.of("nearest", "bilinear")))
        .maybe(dice, "value", dice.size(-1, 3));
  }

  private static Call spectrogram(Dice dice, NaiveTensor t) {
    return Call.of("tensor_spectrogram")
        .with("n_fft", dice.size(1, t.rank() == 0 ? 1 : Math.min(2 * t.size(-1) + 1, 24)))
        .maybe(dice, "hop", dice.size(1, 9))
        .maybe(dice, "power", dice.oneOf(List.of(1.0, 2.0, 1.5)));
  }
}
