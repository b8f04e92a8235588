package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.math.BigDecimal;
import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.ToDoubleFunction;

/** torchvision's colours, a whole image and a step at a time, with each of its roundings. */
final class NaiveColours {
  static final List<String> STEPS = List.of("brightness", "contrast", "saturation", "hue");

  private NaiveColours() {}

  static NaiveTensor jitter(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    requireImage(t);
    for (String step : STEPS.stream().filter(arguments::has).toList()) {
      double[] given =
          arguments.tensor(step).elements().stream().mapToDouble(Element::low).toArray();
      double same = step.equals("hue") ? 0 : 1;
      double low = given.length == 2 ? given[0] : Math.max(same - given[0], same - 1);
      double high = given.length == 2 ? given[1] : same + given[0];
      Refusal.unless(low <= high && allows(step, low) && allows(step, high), "a range is wrong");
      if (low != same || high != same) {
        t = adjust(step, t, low + (high - low) * draw(arguments, STEPS.indexOf(step)));
      }
    }
    return t;
  }

  /** {@code DrawTest} holds the hash itself to its definition. */
  private static double draw(Arguments arguments, int number) {
    return NaiveDraws.uniform("tensor_random_color_jitter", arguments, number);
  }

  static NaiveTensor adjust(String step, NaiveTensor t, double factor) {
    requireImage(t);
    Undecided.unless(t.count() > 0 || allows(step, factor), "no element reads the factor");
    Refusal.unless(allows(step, factor), "the factor is out of range");
    NaiveTensor grey = grey(t);
    Map<List<Integer>, Double> means = new HashMap<>();
    return switch (step) {
      case "brightness" -> blend(t, factor, index -> 0);
      case "contrast" ->
          blend(t, factor, i -> means.computeIfAbsent(image(i), image -> mean(grey, image)));
      case "saturation" -> t.size(-1) == 1 ? t : blend(t, factor, index -> band(grey, index, 0));
      default -> t.size(-1) == 1 ? t : hue(t, (float) factor);
    };
  }

  static NaiveTensor grey(NaiveTensor t) {
    requireImage(t);
    if (t.size(-1) == 1) {
      return t;
    }
    DType dtype = t.dtype();
    int[] shape = t.shape();
    shape[t.rank() - 1] = 1;
    return new NaiveTensor(
        dtype,
        shape,
        index -> {
          double red = times(dtype, 0.2989, band(t, index, 0));
          double green = times(dtype, 0.587, band(t, index, 1));
          double blue = times(dtype, 0.114, band(t, index, 2));
          return element(dtype, rounded(dtype, rounded(dtype, red + green) + blue));
        });
  }

  private static NaiveTensor blend(NaiveTensor t, double factor, ToDoubleFunction<int[]> other) {
    DType dtype = t.dtype();
    return new NaiveTensor(
        dtype,
        t.shape(),
        index -> {
          double own = times(dtype, factor, band(t, index, index[index.length - 1]));
          double sum = rounded(dtype, own + times(dtype, 1 - factor, other.applyAsDouble(index)));
          return element(dtype, Math.min(Math.max(sum, 0), white(dtype)));
        });
  }

  private static List<Integer> image(int[] index) {
    return Arrays.stream(index).limit(index.length - 3L).boxed().toList();
  }

  private static double mean(NaiveTensor grey, List<Integer> image) {
    double[] levels =
        NaiveTensor.indices(grey.shape()).stream()
            .filter(index -> image(index).equals(image))
            .mapToDouble(index -> level(grey.get(index)))
            .toArray();
    double sum =
        Arrays.stream(levels).allMatch(Double::isFinite)
            ? Arrays.stream(levels)
                .mapToObj(BigDecimal::new)
                .reduce(BigDecimal.ZERO, BigDecimal::add)
                .doubleValue()
            : Arrays.stream(levels).sum();
    return rounded(grey.dtype(), sum / levels.length);
  }

  private static NaiveTensor hue(NaiveTensor t, float turns) {
    DType dtype = t.dtype();
    Refusal.unless(dtype.isFloat() || dtype.bytes() <= 2, "float32 cannot hold the levels");
    float white = (float) white(dtype);
    return new NaiveTensor(
        dtype,
        t.shape(),
        index -> {
          float[] rgb = new float[3];
          for (int band = 0; band < 3; band++) {
            rgb[band] = (float) band(t, index, band) / white;
          }
          float level = turned(rgb[0], rgb[1], rgb[2], turns)[index[index.length - 1]];
          return dtype.isFloat()
              ? element(dtype, level)
              : Element.ofBits(dtype, (long) (level * (float) (white + 1.0 - 1e-3)));
        });
  }

  private static float[] turned(float r, float g, float b, float turns) {
    float v = Math.max(r, Math.max(g, b));
    float chroma = v - Math.min(r, Math.min(g, b));
    if (chroma == 0) {
      float clamped = clamp(v);
      Undecided.unless(clamped == v, "which bands of a grey out of range are clamped");
      return new float[] {v, v, v};
    }
    float s = chroma / v;
    Undecided.unless(!Float.isInfinite(s), "the saturation is infinite");
    float rc = (v - r) / chroma;
    float gc = (v - g) / chroma;
    float bc = (v - b) / chroma;
    float sixths = v == r ? bc - gc : v == g ? 2 + rc - bc : 4 + gc - rc;
    float h = ((sixths / 6 + 1) % 1 + turns) % 1;
    h = (h < 0 ? h + 1 : h) * 6;
    if (Float.isNaN(h) || Float.isNaN(s)) {
      return new float[] {Float.NaN, Float.NaN, Float.NaN};
    }

    float f = h % 1;
    float p = clamp(v * (1 - s));
    float q = clamp(v * (1 - s * f));
    float t = clamp(v * (1 - s * (1 - f)));
    float[][] sectors = {{v, t, p}, {q, v, p}, {p, v, t}, {p, q, v}, {t, p, v}, {v, p, q}};
    return sectors[(int) h % 6];
  }

  private static float clamp(float x) {
    return Math.min(Math.max(x, 0), 1);
  }

  private static double band(NaiveTensor t, int[] index, int band) {
    int[] at = index.clone();
    at[at.length - 1] = band;
    Element level = t.get(at);
    return t.dtype().isFloat() ? level(level) : level.cast(DType.FLOAT32).low();
  }

  private static double level(Element level) {
    Undecided.unless(level.isOneValue(), "rounding decides a level");
    return level.low();
  }

  private static double times(DType dtype, double factor, double level) {
    return rounded(dtype, dtype == DType.FLOAT64 ? factor * level : (float) factor * (float) level);
  }

  private static double rounded(DType dtype, double value) {
    double computed = dtype == DType.FLOAT64 ? value : (double) (float) value;
    return dtype.isFloat() ? Formats.round(dtype, computed) : computed;
  }

  private static Element element(DType dtype, double value) {
    return dtype.isFloat()
        ? Element.between(dtype, value, value)
        : Element.ofBits(dtype, (long) value);
  }

  private static double white(DType dtype) {
    return dtype.isFloat() ? 1 : Formats.largestInteger(dtype).doubleValue();
  }

  private static boolean allows(String step, double factor) {
    return step.equals("hue") ? -0.5 <= factor && factor <= 0.5 : factor >= 0;
  }

  private static void requireImage(NaiveTensor t) {
    Refusal.unless(t.rank() >= 3 && (t.size(-1) == 1 || t.size(-1) == 3), "it is no image");
    Refusal.unless(
        !List.of(DType.BOOL, DType.UINT32, DType.UINT64).contains(t.dtype()), "it has no white");
  }
}
