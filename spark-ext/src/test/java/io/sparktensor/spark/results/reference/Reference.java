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
    define("tensor_argmin", "t axis keepdims", a -> Reductions.argExtreme(a, -1));
    define("tensor_argmax", "t axis keepdims", a -> Reductions.argExtreme(a, 1));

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
    define("tensor_bincount", "t length", Orderings::binCount);
    define("tensor_topk.values", "t k axis largest", Orderings::topValues);
    define("tensor_topk.indices", "t k axis largest", Orderings::topIndices);
    define("tensor_matmul", "a b", Products::matmul);
    define("tensor_cosine_similarity", "a b axis", Products::cosineSimilarity);
    define("tensor_l2_distance", "a b axis", Products::l2Distance);
    MathTable.define();
    OrderTable.define();
    ColourTable.define();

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

  static void define(String name, String parameters, Function<Arguments, Object> body) {
    FUNCTIONS.put(name, new Definition(List.of(parameters.split(" ")), body));
  }
}
