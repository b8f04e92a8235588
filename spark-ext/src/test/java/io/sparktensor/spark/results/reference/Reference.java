package io.sparktensor.spark.results.reference;

import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.function.Function;

/**
 * The table of functions. A new function needs one line here, and one among the {@code Moves}. A
 * name with a dot is one field of a function's struct.
 */
public final class Reference {
  private record Definition(List<String> parameters, Function<Arguments, Object> body) {}

  private static final String REDUCTION = "t axes keepdims skip_nan";
  private static final String SPREAD = "t axes keepdims ddof skip_nan";
  private static final Map<String, Definition> FUNCTIONS = new LinkedHashMap<>();

  static {
    define("tensor", "values dtype", Conversions::fromValues);
    define("tensor_from_bytes", "data dtype shape order", Conversions::fromBytes);
    define("tensor_to_bytes", "t order", Conversions::toBytes);
    define("tensor_to_array", "t type ndim", Conversions::toArray);
    define("tensor_item", "t type", Conversions::item);

    define("tensor_sum", REDUCTION, Reductions::sum);
    define("tensor_prod", REDUCTION, Reductions::product);
    define("tensor_mean", REDUCTION, a -> Reductions.inFloats(a, FloatFolds::mean));
    define("tensor_l1_norm", REDUCTION, a -> Reductions.inFloats(a, FloatFolds::l1Norm));
    define("tensor_l2_norm", REDUCTION, a -> Reductions.inFloats(a, FloatFolds::l2Norm));
    define("tensor_logsumexp", REDUCTION, a -> Reductions.inFloats(a, FloatFolds::logSumExp));
    define("tensor_min", REDUCTION, a -> Reductions.extreme(a, -1));
    define("tensor_max", REDUCTION, a -> Reductions.extreme(a, 1));
    define("tensor_any", "t axes keepdims", Reductions::any);
    define("tensor_all", "t axes keepdims", Reductions::all);
    define("tensor_var", SPREAD, a -> Reductions.spread(a, false));
    define("tensor_std", SPREAD, a -> Reductions.spread(a, true));

    define("tensor_pad", "t widths mode value axes", Movements::pad);
    define("tensor_pad_to", "t shape value longer", Movements::padTo);
    define("tensor_pad_to_multiple", "t axis multiple value", Movements::padToMultiple);
    define("tensor_flip", "t axes", Movements::flip);
    define("tensor_random_flip", "t axis p key seed", Movements::randomFlip);
    define("tensor_center_crop", "t shape axes", Movements::crop);
    define("tensor_random_crop", "t shape key seed axes", Movements::crop);
    define("tensor_slice", "t starts ends axes steps", Movements::slice);
    define("tensor_transpose", "t axes", Movements::transpose);
    define("tensor_reshape", "t shape", Movements::reshape);
    define("tensor_as_strided", "t shape strides offset", Movements::asStrided);

    define("tensor_cast", "t dtype", a -> a.tensor("t").cast(Arguments.dtype(a.text("dtype", ""))));
    define("tensor_add", "a b", Arithmetic::add);
    define("tensor_sub", "a b", Arithmetic::subtract);
    define("tensor_mul", "a b", Arithmetic::multiply);
    define("tensor_div", "a b", Arithmetic::divide);
    define("tensor_normalize", "t mean std axis", Arithmetic::normalize);

    define("tensor_abs", "t", Mathematics::abs);
    define("tensor_neg", "t", Mathematics::negate);
    define("tensor_round", "t", Mathematics::round);
    define("tensor_floor", "t", Mathematics::floor);
    define("tensor_sqrt", "t", Mathematics::sqrt);
    define("tensor_exp", "t", a -> Mathematics.rising(a, Math::exp, 3));
    define("tensor_log", "t", a -> Mathematics.rising(a, Math::log, 3));
    define("tensor_tanh", "t", a -> Mathematics.rising(a, Math::tanh, 5));
    define("tensor_sigmoid", "t", Mathematics::sigmoid);
    define("tensor_pow", "a b", Mathematics::power);

    define("tensor_isnan", "t", Logic::isNaN);
    define("tensor_eq", "a b", a -> Logic.compare(a, sign -> sign == 0, false));
    define("tensor_ne", "a b", a -> Logic.compare(a, sign -> sign != 0, true));
    define("tensor_lt", "a b", a -> Logic.compare(a, sign -> sign < 0, false));
    define("tensor_le", "a b", a -> Logic.compare(a, sign -> sign <= 0, false));
    define("tensor_gt", "a b", a -> Logic.compare(a, sign -> sign > 0, false));
    define("tensor_ge", "a b", a -> Logic.compare(a, sign -> sign >= 0, false));
    define("tensor_isin", "a b", Logic::isIn);
    define("tensor_bitwise_and", "a b", a -> Logic.bitwise(a, (x, y) -> x & y));
    define("tensor_bitwise_or", "a b", a -> Logic.bitwise(a, (x, y) -> x | y));
    define("tensor_minimum", "a b", a -> Logic.extreme(a, -1));
    define("tensor_maximum", "a b", a -> Logic.extreme(a, 1));
    define("tensor_where", "c a b", Logic::where);
    define("tensor_clip", "t low high", Logic::clip);

    define("tensor_squeeze", "t axes", Rearrangements::squeeze);
    define("tensor_unsqueeze", "t axes", Rearrangements::unsqueeze);
    define("tensor_concat", "tensors axis", Rearrangements::concat);
    define("tensor_take", "t indices axis", Rearrangements::take);
    define("tensor_windows", "t size step axes", Rearrangements::windows);
    define("tensor_resize", "t size method axes antialias", Resampling::resize);

    define("tensor_cumsum", "t axis", Lanes::cumulativeSum);
    define("tensor_softmax", "t axis", Lanes::softmax);
    define("tensor_l2_normalize", "t axis", Lanes::l2Normalize);
    define("tensor_quantile", "t q axes skip_nan", Orderings::quantile);
    define("tensor_topk.values", "t k axis largest", Orderings::topValues);
    define("tensor_topk.indices", "t k axis largest", Orderings::topIndices);
    define("tensor_matmul", "a b", Products::matmul);
    define("tensor_cosine_similarity", "a b axis", Products::cosineSimilarity);
    define("tensor_l2_distance", "a b axis", Products::l2Distance);

    // The numbers are the units that OpenCL 1.2 may be off by.
    define("tensor_sin", "t", a -> Angles.wave(a, Math::sin));
    define("tensor_cos", "t", a -> Angles.wave(a, Math::cos));
    define("tensor_tan", "t", Angles::tangent);
    define("tensor_asin", "t", a -> Mathematics.rising(a, Math::asin, 4));
    define("tensor_acos", "t", Mathematics::acos);
    define("tensor_atan", "t", a -> Mathematics.rising(a, Math::atan, 5));
    define("tensor_atan2", "a b", Angles::ofPoint);
    define("tensor_hypot", "a b", Angles::hypotenuse);
    define("tensor_sinh", "t", a -> Mathematics.rising(a, Math::sinh, 4));
    define("tensor_cosh", "t", Mathematics::cosh);
    define("tensor_log2", "t", a -> Mathematics.rising(a, x -> Math.log(x) / Math.log(2), 3));
    define("tensor_log10", "t", a -> Mathematics.rising(a, Math::log10, 3));
    define("tensor_log1p", "t", a -> Mathematics.rising(a, Math::log1p, 2));
    define("tensor_expm1", "t", a -> Mathematics.rising(a, Math::expm1, 3));
    define("tensor_erf", "t", a -> Mathematics.rising(a, Mathematics::erf, 16));
    define("tensor_sign", "t", Mathematics::sign);
    define("tensor_ceil", "t", a -> Mathematics.whole(a.tensor("t"), Math::ceil));
    define(
        "tensor_trunc",
        "t",
        a -> Mathematics.whole(a.tensor("t"), x -> x < 0 ? Math.ceil(x) : Math.floor(x)));
    define("tensor_mod", "a b", a -> Quotients.of(a, true));
    define("tensor_floor_div", "a b", a -> Quotients.of(a, false));

    define("tensor_isfinite", "t", a -> Logic.test(a, Double::isFinite));
    define("tensor_isinf", "t", a -> Logic.test(a, Double::isInfinite));
    define("tensor_nan_to_num", "t nan", Logic::nanToNumber);
    define("tensor_bitwise_xor", "a b", a -> Logic.bitwise(a, (x, y) -> x ^ y));
    define("tensor_bitwise_not", "t", Logic::invert);
    define("tensor_bitwise_count", "t", Logic::countBits);
    define("tensor_left_shift", "a b", a -> Logic.shift(a, 1));
    define("tensor_right_shift", "a b", a -> Logic.shift(a, -1));

    define("tensor_arange", "start stop step", Creations::arange);
    define("tensor_full", "shape value dtype", Creations::full);
    define("tensor_one_hot", "t length", Creations::oneHot);
    define("tensor_rand", "shape key seed", NaiveDraws::uniformNoise);
    define("tensor_randn", "shape key seed", NaiveDraws::normalNoise);

    define("tensor_roll", "t shift axis", Rearrangements::roll);
    define("tensor_repeat", "t count axis", Rearrangements::repeat);
    define("tensor_broadcast_to", "t shape", Rearrangements::broadcastTo);
    define("tensor_stack", "tensors axis", Rearrangements::stack);
    define("tensor_take_along_axis", "t indices axis", Rearrangements::takeAlongAxis);
    define("tensor_diff", "t n axis", Neighbours::diff);
    define("tensor_gradient", "t axis", Neighbours::gradient);
    define("tensor_packbits", "t axis", Neighbours::packBits);
    define("tensor_unpackbits", "t axis", Neighbours::unpackBits);
    define("tensor_sort", "t axis", Orderings::sort);
    define("tensor_argsort", "t axis", Orderings::argsort);
    define("tensor_searchsorted", "sorted values side", Orderings::searchSorted);
    define(
        "tensor_median",
        "t axes keepdims skip_nan",
        a -> Reductions.inFloats(a, Orderings::median));
    define("tensor_bincount", "t length weights", Orderings::binCount);
    define("tensor_argmin", "t axis keepdims skip_nan", a -> Reductions.argExtreme(a, -1));
    define("tensor_argmax", "t axis keepdims skip_nan", a -> Reductions.argExtreme(a, 1));

    for (String step : NaiveColours.STEPS) {
      define(
          "tensor_adjust_" + step,
          "t factor",
          a -> NaiveColours.adjust(step, a.tensor("t"), ((Number) a.get("factor")).doubleValue()));
    }
    define("tensor_grayscale", "t", a -> NaiveColours.grey(a.tensor("t")));
    define(
        "tensor_random_color_jitter",
        "t key seed brightness contrast saturation hue",
        NaiveColours::jitter);

    define("tensor_correlate", "t kernel mode value axes", Neighbourhoods::correlate);
    define("tensor_gaussian_blur", "t sigma axes mode", Neighbourhoods::blur);
    define("tensor_affine", "t matrix size method value", Neighbourhoods::affine);
    define("tensor_rotate", "t degrees method value", Neighbourhoods::rotate);
    define("tensor_rfft", "t n", Frequencies::rfft);
    define("tensor_irfft", "t n", Frequencies::irfft);
    define("tensor_spectrogram", "t n_fft hop power", Frequencies::spectrogram);
  }

  private Reference() {}

  public static Set<String> functions() {
    return Collections.unmodifiableSet(FUNCTIONS.keySet());
  }

  /** A function's parameters, in order. */
  public static List<String> parameters(String function) {
    return FUNCTIONS.get(function).parameters();
  }

  /**
   * Calls a function with the values that {@link Arguments} lists.
   *
   * @throws Refusal for bad input
   * @throws Undecided if no one answer is the right one
   */
  public static Object call(String function, Map<String, Object> arguments) {
    return FUNCTIONS.get(function).body().apply(new Arguments(arguments));
  }

  private static void define(String name, String parameters, Function<Arguments, Object> body) {
    FUNCTIONS.put(name, new Definition(List.of(parameters.split(" ")), body));
  }
}
