package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.KEY;
import static io.sparktensor.kernels.functions.Parameters.SEED;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ops.Adjustment;
import io.sparktensor.kernels.ops.Colours;
import io.sparktensor.kernels.ops.WeakNumber;
import java.util.EnumMap;
import java.util.List;
import java.util.Map;

/** Functions that change an image's colours. */
final class ColourFunctions {
  private static final String PIXELS =
      "tensor(array(array(array(200, 100, 0), array(10, 20, 30))), 'uint8')";
  private static final Map<Adjustment, Parameter<Parameters.Reals>> RANGES =
      new EnumMap<>(Adjustment.class);

  static final List<Declaration> ALL =
      List.of(
          adjust(
              Adjustment.BRIGHTNESS,
              "Multiplies an image's levels by factor, which is 0 or more.",
              "1.5",
              "[255.0, 150.0, 0.0, 15.0, 30.0, 45.0]"),
          adjust(
              Adjustment.CONTRAST,
              "Scales each level's distance from the image's mean grey by factor, which is 0 or more.",
              "0.5",
              "[134.0, 84.0, 34.0, 39.0, 44.0, 49.0]"),
          adjust(
              Adjustment.SATURATION,
              "Scales each level's distance from its pixel's grey by factor, which is 0 or more.",
              "0.5",
              "[159.0, 109.0, 59.0, 14.0, 19.0, 24.0]"),
          adjust(
              Adjustment.HUE,
              "Turns each pixel's hue by factor, from -0.5 to 0.5 of a full turn.",
              "0.5",
              "[0.0, 100.0, 200.0, 30.0, 20.0, 10.0]"),
          function("tensor_grayscale", T)
              .doc(
                  "Gives an image of one band, 0.2989 red + 0.587 green + 0.114 blue, as torchvision's rgb_to_grayscale does. The last three axes are height, width and 1 or 3 bands. The dtype stays, and integers are truncated.")
              .example("tensor_to_array(tensor_grayscale(" + PIXELS + "))", "[118.0, 18.0]")
              .as(a -> new Colours(a.get(T)).grey()),
          function(
                  "tensor_random_color_jitter",
                  T,
                  KEY,
                  SEED,
                  range(Adjustment.BRIGHTNESS),
                  range(Adjustment.CONTRAST),
                  range(Adjustment.SATURATION),
                  range(Adjustment.HUE))
              .doc(
                  "Adjusts an image's brightness, contrast, saturation and hue, in that order, by factors drawn from key and seed. As in torchvision's ColorJitter, a number x gives a factor from max(0, 1 - x) to 1 + x, or for the hue from -x to x, and an array gives the lowest and highest factor. A 0 leaves its step out.")
              .example(
                  "tensor_random_color_jitter("
                      + PIXELS
                      + ", 'cat.jpg', brightness => 0.4, hue => 0.1).shape",
                  "[1, 2, 3]")
              .as(ColourFunctions::jitter));

  private ColourFunctions() {}

  private static Declaration adjust(Adjustment what, String doc, String factor, String result) {
    String name = "tensor_adjust_" + what;
    Parameter<WeakNumber> given = Parameters.number("factor", Parameter.Kind.NUMBER, what::factor);
    return function(name, T, given)
        .doc(
            "%s It follows torchvision's adjust_%s, but the last three axes are height, width and 1 or 3 bands. The dtype stays: floats are clamped to 0 to 1, and integers truncated."
                .formatted(doc, what))
        .example("tensor_to_array(%s(%s, %s))".formatted(name, PIXELS, factor), result)
        .as(a -> what.apply(new Colours(a.get(T)), what.factor(a.get(given))).image());
  }

  private static Parameter<Parameters.Reals> range(Adjustment what) {
    return RANGES.computeIfAbsent(
        what, any -> Parameters.reals(what.toString(), what::range).or(0L));
  }

  private static Node jitter(Arguments a) {
    Colours colours = new Colours(a.get(T));
    for (Adjustment what : Adjustment.values()) {
      colours =
          what.jitter(colours, what.range(a.get(range(what)).values()), a.get(KEY), a.get(SEED));
    }
    return colours.image();
  }
}
