package io.sparktensor.spark.results.reference;

/** The lines of {@link Reference} for colours. */
final class ColourTable {
  private ColourTable() {}

  static void define() {
    for (String step : NaiveColours.STEPS) {
      Reference.define(
          "tensor_adjust_" + step,
          "t factor",
          a -> NaiveColours.adjust(step, a.tensor("t"), ((Number) a.get("factor")).doubleValue()));
    }
    Reference.define("tensor_grayscale", "t", a -> NaiveColours.grey(a.tensor("t")));
    Reference.define(
        "tensor_random_color_jitter",
        "t key seed brightness contrast saturation hue",
        NaiveColours::jitter);
  }
}
