package io.sparktensor.spark;

import static io.sparktensor.spark.Calls.call;

import org.apache.spark.sql.Column;

/**
 * The tensor functions as {@link Column}s, with the names and parameters they have in SQL. {@code
 * docs/functions.md} describes each.
 *
 * <p>An {@code Object} parameter takes a {@link Column} or a constant: a number, a boolean, a
 * string, a {@link io.sparktensor.kernels.DType}, a {@link Tensor}, a {@code byte[]} as binary, or
 * an array or list of these, nested as deep as needed. A string is text, never a column's name. As
 * in SQL, a number is weak, and so is an array of doubles or ints: a float32 tensor times a {@code
 * double[]} stays float32. Any other array, and a {@code Tensor}, brings its own dtype.
 *
 * <p>Optional arguments follow in order, or {@linkplain #named by name}:
 *
 * <pre>{@code
 * tensor_pad(col("tensor"), new int[][] {{4, 4}, {4, 4}}, "reflect")
 * tensor_std(col("tensor"), new int[] {0, 1}, named("ddof", 1))
 * }</pre>
 *
 * <p>A wrong name or number of arguments throws {@link io.sparktensor.kernels.TensorException} at
 * once; the values are checked when the query is analysed.
 */
public final class TensorFunctions {
  private static final Object[] NONE = {};

  private TensorFunctions() {}

  /** An optional argument with its parameter's name. */
  public static final class Named {
    final String parameter;
    final Object value;

    private Named(String parameter, Object value) {
      this.parameter = parameter;
      this.value = value;
    }
  }

  /** Passes an optional argument by name, as {@code keepdims => true} does in SQL. */
  public static Named named(String parameter, Object value) {
    return new Named(parameter, value);
  }

  /** Builds a tensor from a number or nested arrays. Optional: dtype. */
  public static Column tensor(Object values, Object... optional) {
    return call("tensor", optional, values);
  }

  /** Reads little-endian bytes as a tensor. Optional: order. */
  public static Column tensor_from_bytes(
      Object data, Object dtype, Object shape, Object... optional) {
    return call("tensor_from_bytes", optional, data, dtype, shape);
  }

  /** Gives the elements as little-endian bytes. Optional: order. */
  public static Column tensor_to_bytes(Column t, Object... optional) {
    return call("tensor_to_bytes", optional, t);
  }

  /** Gives the elements as a flat or nested SQL array. Optional: type, ndim. */
  public static Column tensor_to_array(Column t, Object... optional) {
    return call("tensor_to_array", optional, t);
  }

  /** Gives the only element as a SQL value. Optional: type. */
  public static Column tensor_item(Column t, Object... optional) {
    return call("tensor_item", optional, t);
  }

  /** Gives the tensor as shortened text. */
  public static Column tensor_to_string(Column t) {
    return call("tensor_to_string", NONE, t);
  }

  /** Adds the elements. Optional: axes, keepdims, skip_nan. */
  public static Column tensor_sum(Column t, Object... optional) {
    return call("tensor_sum", optional, t);
  }

  /** Averages the elements. Optional: axes, keepdims, skip_nan. */
  public static Column tensor_mean(Column t, Object... optional) {
    return call("tensor_mean", optional, t);
  }

  /** Gives the least element. Optional: axes, keepdims, skip_nan. */
  public static Column tensor_min(Column t, Object... optional) {
    return call("tensor_min", optional, t);
  }

  /** Gives the greatest element. Optional: axes, keepdims, skip_nan. */
  public static Column tensor_max(Column t, Object... optional) {
    return call("tensor_max", optional, t);
  }

  /** Multiplies the elements. Optional: axes, keepdims, skip_nan. */
  public static Column tensor_prod(Column t, Object... optional) {
    return call("tensor_prod", optional, t);
  }

  /** Tells whether any element is not zero. Optional: axes, keepdims. */
  public static Column tensor_any(Column t, Object... optional) {
    return call("tensor_any", optional, t);
  }

  /** Tells whether no element is zero. Optional: axes, keepdims. */
  public static Column tensor_all(Column t, Object... optional) {
    return call("tensor_all", optional, t);
  }

  /** Adds the absolute values. Optional: axes, keepdims, skip_nan. */
  public static Column tensor_l1_norm(Column t, Object... optional) {
    return call("tensor_l1_norm", optional, t);
  }

  /** Gives the root of the sum of squares. Optional: axes, keepdims, skip_nan. */
  public static Column tensor_l2_norm(Column t, Object... optional) {
    return call("tensor_l2_norm", optional, t);
  }

  /** Gives log(sum(exp(t))). Optional: axes, keepdims, skip_nan. */
  public static Column tensor_logsumexp(Column t, Object... optional) {
    return call("tensor_logsumexp", optional, t);
  }

  /** Gives the variance. Optional: axes, keepdims, ddof, skip_nan. */
  public static Column tensor_var(Column t, Object... optional) {
    return call("tensor_var", optional, t);
  }

  /** Gives the standard deviation. Optional: axes, keepdims, ddof, skip_nan. */
  public static Column tensor_std(Column t, Object... optional) {
    return call("tensor_std", optional, t);
  }

  /** Gives the position of the least element. Optional: axis, keepdims, skip_nan. */
  public static Column tensor_argmin(Column t, Object... optional) {
    return call("tensor_argmin", optional, t);
  }

  /** Gives the position of the greatest element. Optional: axis, keepdims, skip_nan. */
  public static Column tensor_argmax(Column t, Object... optional) {
    return call("tensor_argmax", optional, t);
  }

  /**
   * Pads every axis by one width, or some by (before, after) pairs. Optional: mode, value, axes.
   */
  public static Column tensor_pad(Column t, Object widths, Object... optional) {
    return call("tensor_pad", optional, t, widths);
  }

  /** Pads the leading axes at their ends to a shape. Optional: value, longer. */
  public static Column tensor_pad_to(Column t, Object shape, Object... optional) {
    return call("tensor_pad_to", optional, t, shape);
  }

  /** Pads an axis at its end to a multiple of a length. Optional: value. */
  public static Column tensor_pad_to_multiple(
      Column t, Object axis, Object multiple, Object... optional) {
    return call("tensor_pad_to_multiple", optional, t, axis, multiple);
  }

  /** Reverses the order of elements. Optional: axes. */
  public static Column tensor_flip(Column t, Object... optional) {
    return call("tensor_flip", optional, t);
  }

  /** Reverses an axis with probability {@code p}, drawn from a key. Optional: seed. */
  public static Column tensor_random_flip(
      Column t, Object axis, Object p, Column key, Object... optional) {
    return call("tensor_random_flip", optional, t, axis, p, key);
  }

  /** Crops around the centre. Optional: axes. */
  public static Column tensor_center_crop(Column t, Object shape, Object... optional) {
    return call("tensor_center_crop", optional, t, shape);
  }

  /** Crops at a place drawn from a key. Optional: seed, axes. */
  public static Column tensor_random_crop(Column t, Object shape, Column key, Object... optional) {
    return call("tensor_random_crop", optional, t, shape, key);
  }

  /** Resizes to the given lengths, or shorter side. Optional: method, axes, antialias. */
  public static Column tensor_resize(Column t, Object size, Object... optional) {
    return call("tensor_resize", optional, t, size);
  }

  /** Resizes a box drawn from a key. Optional: seed, scale, ratio, method, axes. */
  public static Column tensor_random_resized_crop(
      Column t, Object size, Column key, Object... optional) {
    return call("tensor_random_resized_crop", optional, t, size, key);
  }

  /** Takes Python's slices. Optional: axes, steps. */
  public static Column tensor_slice(Column t, Object starts, Object ends, Object... optional) {
    return call("tensor_slice", optional, t, starts, ends);
  }

  /** Reorders the axes. Optional: axes. */
  public static Column tensor_transpose(Column t, Object... optional) {
    return call("tensor_transpose", optional, t);
  }

  /** Gives the same elements another shape, in which one length may be -1. */
  public static Column tensor_reshape(Column t, Object shape) {
    return call("tensor_reshape", NONE, t, shape);
  }

  /** Copies a view whose strides count elements. Optional: offset. */
  public static Column tensor_as_strided(
      Column t, Object shape, Object strides, Object... optional) {
    return call("tensor_as_strided", optional, t, shape, strides);
  }

  /** Removes axes of length 1. Optional: axes. */
  public static Column tensor_squeeze(Column t, Object... optional) {
    return call("tensor_squeeze", optional, t);
  }

  /** Inserts axes of length 1. */
  public static Column tensor_unsqueeze(Column t, Object axes) {
    return call("tensor_unsqueeze", NONE, t, axes);
  }

  /** Joins a list of tensor columns, or a column of arrays of tensors. Optional: axis. */
  public static Column tensor_concat(Object tensors, Object... optional) {
    return call("tensor_concat", optional, tensors);
  }

  /** Slides a window, whose axes go last. Optional: step, axes. */
  public static Column tensor_windows(Column t, Object size, Object... optional) {
    return call("tensor_windows", optional, t, size);
  }

  /** Gives the entries along an axis as an array of tensors. Optional: axis. */
  public static Column tensor_unstack(Column t, Object... optional) {
    return call("tensor_unstack", optional, t);
  }

  /** Cuts the leading axes into an array of (origin, tile). Optional: step, pad_value. */
  public static Column tensor_tiles(Column t, Object shape, Object... optional) {
    return call("tensor_tiles", optional, t, shape);
  }

  /** Gives the coordinates of the elements that are not zero. */
  public static Column tensor_nonzero(Column t) {
    return call("tensor_nonzero", NONE, t);
  }

  /** Draws a double in [0, 1) from a key. Optional: seed. */
  public static Column tensor_random_uniform(Column key, Object... optional) {
    return call("tensor_random_uniform", optional, key);
  }

  /** Gives NULL for a row in which a tensor function inside {@code expression} fails. */
  public static Column try_tensor(Column expression) {
    return call("try_tensor", NONE, expression);
  }

  /**
   * Gives {@code expression}, in which {@link #tensor_ref} of {@code name} stands for {@code t}.
   */
  public static Column tensor_let(Object name, Object t, Column expression) {
    return call("tensor_let", NONE, name, t, expression);
  }

  /** Gives the tensor that a {@link #tensor_let} around it has named. */
  public static Column tensor_ref(Object name) {
    return call("tensor_ref", NONE, name);
  }

  /** Converts the elements. */
  public static Column tensor_cast(Column t, Object dtype) {
    return call("tensor_cast", NONE, t, dtype);
  }

  /** Adds, with broadcasting. */
  public static Column tensor_add(Object a, Object b) {
    return call("tensor_add", NONE, a, b);
  }

  /** Subtracts, with broadcasting. */
  public static Column tensor_sub(Object a, Object b) {
    return call("tensor_sub", NONE, a, b);
  }

  /** Multiplies, with broadcasting. */
  public static Column tensor_mul(Object a, Object b) {
    return call("tensor_mul", NONE, a, b);
  }

  /** Divides, with broadcasting. */
  public static Column tensor_div(Object a, Object b) {
    return call("tensor_div", NONE, a, b);
  }

  /** Gives the absolute value. */
  public static Column tensor_abs(Column t) {
    return call("tensor_abs", NONE, t);
  }

  /** Changes the sign. */
  public static Column tensor_neg(Column t) {
    return call("tensor_neg", NONE, t);
  }

  /** Gives the square root. */
  public static Column tensor_sqrt(Column t) {
    return call("tensor_sqrt", NONE, t);
  }

  /** Raises e to each element. */
  public static Column tensor_exp(Column t) {
    return call("tensor_exp", NONE, t);
  }

  /** Gives the natural logarithm. */
  public static Column tensor_log(Column t) {
    return call("tensor_log", NONE, t);
  }

  /** Gives the hyperbolic tangent. */
  public static Column tensor_tanh(Column t) {
    return call("tensor_tanh", NONE, t);
  }

  /** Gives 1 / (1 + exp(-t)). */
  public static Column tensor_sigmoid(Column t) {
    return call("tensor_sigmoid", NONE, t);
  }

  /** Rounds to whole numbers, and halves to even ones. */
  public static Column tensor_round(Column t) {
    return call("tensor_round", NONE, t);
  }

  /** Rounds down. */
  public static Column tensor_floor(Column t) {
    return call("tensor_floor", NONE, t);
  }

  /** Tells which elements are NaN. */
  public static Column tensor_isnan(Column t) {
    return call("tensor_isnan", NONE, t);
  }

  /** Raises a to the power b. */
  public static Column tensor_pow(Object a, Object b) {
    return call("tensor_pow", NONE, a, b);
  }

  /** Gives the lesser of a and b. */
  public static Column tensor_minimum(Object a, Object b) {
    return call("tensor_minimum", NONE, a, b);
  }

  /** Gives the greater of a and b. */
  public static Column tensor_maximum(Object a, Object b) {
    return call("tensor_maximum", NONE, a, b);
  }

  /** Tells where a equals b. */
  public static Column tensor_eq(Object a, Object b) {
    return call("tensor_eq", NONE, a, b);
  }

  /** Tells where a differs from b. */
  public static Column tensor_ne(Object a, Object b) {
    return call("tensor_ne", NONE, a, b);
  }

  /** Tells where a is less than b. */
  public static Column tensor_lt(Object a, Object b) {
    return call("tensor_lt", NONE, a, b);
  }

  /** Tells where a is at most b. */
  public static Column tensor_le(Object a, Object b) {
    return call("tensor_le", NONE, a, b);
  }

  /** Tells where a is greater than b. */
  public static Column tensor_gt(Object a, Object b) {
    return call("tensor_gt", NONE, a, b);
  }

  /** Tells where a is at least b. */
  public static Column tensor_ge(Object a, Object b) {
    return call("tensor_ge", NONE, a, b);
  }

  /** Gives the bits that a and b share. */
  public static Column tensor_bitwise_and(Object a, Object b) {
    return call("tensor_bitwise_and", NONE, a, b);
  }

  /** Gives the bits that a or b has. */
  public static Column tensor_bitwise_or(Object a, Object b) {
    return call("tensor_bitwise_or", NONE, a, b);
  }

  /** Tells for each element of a whether b has it. */
  public static Column tensor_isin(Object a, Object b) {
    return call("tensor_isin", NONE, a, b);
  }

  /** Multiplies matrices or vectors. */
  public static Column tensor_matmul(Object a, Object b) {
    return call("tensor_matmul", NONE, a, b);
  }

  /** Gives a where c is not zero, and b elsewhere. */
  public static Column tensor_where(Object c, Object a, Object b) {
    return call("tensor_where", NONE, c, a, b);
  }

  /** Limits the elements to a range. Optional: low, high. */
  public static Column tensor_clip(Column t, Object... optional) {
    return call("tensor_clip", optional, t);
  }

  /** Picks entries of one axis. Optional: axis. */
  public static Column tensor_take(Object t, Object indices, Object... optional) {
    return call("tensor_take", optional, t, indices);
  }

  /** Gives the running sum along an axis. */
  public static Column tensor_cumsum(Column t, Object axis) {
    return call("tensor_cumsum", NONE, t, axis);
  }

  /** Gives quantiles. Optional: axes, skip_nan. */
  public static Column tensor_quantile(Column t, Object q, Object... optional) {
    return call("tensor_quantile", optional, t, q);
  }

  /** Counts each of the integers below length. */
  public static Column tensor_bincount(Column t, Object length) {
    return call("tensor_bincount", NONE, t, length);
  }

  /** As {@link #tensor_bincount(Column, Object)}. Optional: weights. */
  public static Column tensor_bincount(Column t, Object length, Object... optional) {
    return call("tensor_bincount", optional, t, length);
  }

  /** Gives a struct of the k largest values and their indices. Optional: axis, largest. */
  public static Column tensor_topk(Column t, Object k, Object... optional) {
    return call("tensor_topk", optional, t, k);
  }

  /** Gives exp(t) over its sum. Optional: axis. */
  public static Column tensor_softmax(Column t, Object... optional) {
    return call("tensor_softmax", optional, t);
  }

  /** Scales each vector to length 1. Optional: axis. */
  public static Column tensor_l2_normalize(Column t, Object... optional) {
    return call("tensor_l2_normalize", optional, t);
  }

  /** Gives the cosine of the angle between vectors. Optional: axis. */
  public static Column tensor_cosine_similarity(Object a, Object b, Object... optional) {
    return call("tensor_cosine_similarity", optional, a, b);
  }

  /** Gives the Euclidean distance between vectors. Optional: axis. */
  public static Column tensor_l2_distance(Object a, Object b, Object... optional) {
    return call("tensor_l2_distance", optional, a, b);
  }

  /** Gives (t - mean) / std. Optional: axis. */
  public static Column tensor_normalize(Column t, Object mean, Object std, Object... optional) {
    return call("tensor_normalize", optional, t, mean, std);
  }

  /** Adds a group's rows, element by element. Optional: skip_nan. */
  public static Column tensor_sum_agg(Column t, Object... optional) {
    return call("tensor_sum_agg", optional, t);
  }

  /** Averages a group's rows, element by element. Optional: skip_nan. */
  public static Column tensor_mean_agg(Column t, Object... optional) {
    return call("tensor_mean_agg", optional, t);
  }

  /** Gives the least of a group's rows, element by element. Optional: skip_nan. */
  public static Column tensor_min_agg(Column t, Object... optional) {
    return call("tensor_min_agg", optional, t);
  }

  /** Gives the greatest of a group's rows, element by element. Optional: skip_nan. */
  public static Column tensor_max_agg(Column t, Object... optional) {
    return call("tensor_max_agg", optional, t);
  }

  /** Counts the rows of a group in which each element is not NaN. */
  public static Column tensor_count_agg(Column t) {
    return call("tensor_count_agg", NONE, t);
  }

  /** Gives the variance of a group's rows, element by element. Optional: ddof, skip_nan. */
  public static Column tensor_var_agg(Column t, Object... optional) {
    return call("tensor_var_agg", optional, t);
  }

  /**
   * Gives the standard deviation of a group's rows, element by element. Optional: ddof, skip_nan.
   */
  public static Column tensor_std_agg(Column t, Object... optional) {
    return call("tensor_std_agg", optional, t);
  }

  /** Stacks a group's rows along a new axis 0, sorted by order. Optional: pad_value. */
  public static Column tensor_stack_agg(Column t, Column order, Object... optional) {
    return call("tensor_stack_agg", optional, t, order);
  }

  /** Decodes a PNG, JPEG, TIFF, WebP or BMP image to height, width and bands. Optional: mode. */
  public static Column tensor_decode_image(Object data, Object... optional) {
    return call("tensor_decode_image", optional, data);
  }

  /** Encodes a tensor of height, width and bands as an image file. Optional: format, quality. */
  public static Column tensor_encode_image(Column t, Object... optional) {
    return call("tensor_encode_image", optional, t);
  }

  /** Reads the bytes of a {@code .npy} file. */
  public static Column tensor_decode_npy(Object data) {
    return call("tensor_decode_npy", NONE, data);
  }

  /** Gives the bytes of a {@code .npy} file. */
  public static Column tensor_encode_npy(Column t) {
    return call("tensor_encode_npy", NONE, t);
  }

  /**
   * Runs an ONNX model, given as a path or as its bytes, on a tensor or on a struct of tensors.
   * Optional: output.
   */
  public static Column tensor_predict(Object model, Column input, Object... optional) {
    return call("tensor_predict", optional, model, input);
  }

  /** Gives the sine. */
  public static Column tensor_sin(Column t) {
    return call("tensor_sin", NONE, t);
  }

  /** Gives the cosine. */
  public static Column tensor_cos(Column t) {
    return call("tensor_cos", NONE, t);
  }

  /** Gives the tangent. */
  public static Column tensor_tan(Column t) {
    return call("tensor_tan", NONE, t);
  }

  /** Gives the inverse sine. */
  public static Column tensor_asin(Column t) {
    return call("tensor_asin", NONE, t);
  }

  /** Gives the inverse cosine. */
  public static Column tensor_acos(Column t) {
    return call("tensor_acos", NONE, t);
  }

  /** Gives the inverse tangent. */
  public static Column tensor_atan(Column t) {
    return call("tensor_atan", NONE, t);
  }

  /** Gives the hyperbolic sine. */
  public static Column tensor_sinh(Column t) {
    return call("tensor_sinh", NONE, t);
  }

  /** Gives the hyperbolic cosine. */
  public static Column tensor_cosh(Column t) {
    return call("tensor_cosh", NONE, t);
  }

  /** Gives the logarithm to base 2. */
  public static Column tensor_log2(Column t) {
    return call("tensor_log2", NONE, t);
  }

  /** Gives the logarithm to base 10. */
  public static Column tensor_log10(Column t) {
    return call("tensor_log10", NONE, t);
  }

  /** Gives log(1 + t). */
  public static Column tensor_log1p(Column t) {
    return call("tensor_log1p", NONE, t);
  }

  /** Gives exp(t) - 1. */
  public static Column tensor_expm1(Column t) {
    return call("tensor_expm1", NONE, t);
  }

  /** Gives the error function. */
  public static Column tensor_erf(Column t) {
    return call("tensor_erf", NONE, t);
  }

  /** Gives -1, 0 or 1. */
  public static Column tensor_sign(Column t) {
    return call("tensor_sign", NONE, t);
  }

  /** Rounds up. */
  public static Column tensor_ceil(Column t) {
    return call("tensor_ceil", NONE, t);
  }

  /** Rounds towards zero. */
  public static Column tensor_trunc(Column t) {
    return call("tensor_trunc", NONE, t);
  }

  /** Tells which elements are neither NaN nor infinite. */
  public static Column tensor_isfinite(Column t) {
    return call("tensor_isfinite", NONE, t);
  }

  /** Tells which elements are infinite. */
  public static Column tensor_isinf(Column t) {
    return call("tensor_isinf", NONE, t);
  }

  /** Inverts every bit. */
  public static Column tensor_bitwise_not(Column t) {
    return call("tensor_bitwise_not", NONE, t);
  }

  /** Counts the set bits of each absolute value. */
  public static Column tensor_bitwise_count(Column t) {
    return call("tensor_bitwise_count", NONE, t);
  }

  /** Gives the angle of the point at x = b, y = a. */
  public static Column tensor_atan2(Object a, Object b) {
    return call("tensor_atan2", NONE, a, b);
  }

  /** Gives the length of the hypotenuse. */
  public static Column tensor_hypot(Object a, Object b) {
    return call("tensor_hypot", NONE, a, b);
  }

  /** Gives the remainder, which has the sign of b. */
  public static Column tensor_mod(Object a, Object b) {
    return call("tensor_mod", NONE, a, b);
  }

  /** Divides and rounds down. */
  public static Column tensor_floor_div(Object a, Object b) {
    return call("tensor_floor_div", NONE, a, b);
  }

  /** Gives the exclusive or. */
  public static Column tensor_bitwise_xor(Object a, Object b) {
    return call("tensor_bitwise_xor", NONE, a, b);
  }

  /** Shifts a left by b bits. */
  public static Column tensor_left_shift(Object a, Object b) {
    return call("tensor_left_shift", NONE, a, b);
  }

  /** Shifts a right by b bits. */
  public static Column tensor_right_shift(Object a, Object b) {
    return call("tensor_right_shift", NONE, a, b);
  }

  /** Replaces NaN and the infinities with finite numbers. Optional: nan. */
  public static Column tensor_nan_to_num(Column t, Object... optional) {
    return call("tensor_nan_to_num", optional, t);
  }

  /** Gives evenly spaced numbers from start up to stop. Optional: step. */
  public static Column tensor_arange(Object start, Object stop, Object... optional) {
    return call("tensor_arange", optional, start, stop);
  }

  /** Gives a tensor filled with one value. Optional: dtype. */
  public static Column tensor_full(Object shape, Object value, Object... optional) {
    return call("tensor_full", optional, shape, value);
  }

  /** Adds a last axis that is true at each index. */
  public static Column tensor_one_hot(Object t, Object length) {
    return call("tensor_one_hot", NONE, t, length);
  }

  /** Draws float32 numbers that are uniform in [0, 1). Optional: seed. */
  public static Column tensor_rand(Object shape, Column key, Object... optional) {
    return call("tensor_rand", optional, shape, key);
  }

  /** Draws standard normal float32 numbers. Optional: seed. */
  public static Column tensor_randn(Object shape, Column key, Object... optional) {
    return call("tensor_randn", optional, shape, key);
  }

  /** Shifts elements round an axis. */
  public static Column tensor_roll(Column t, Object shift, Object axis) {
    return call("tensor_roll", NONE, t, shift, axis);
  }

  /** Repeats each element along an axis. */
  public static Column tensor_repeat(Column t, Object count, Object axis) {
    return call("tensor_repeat", NONE, t, count, axis);
  }

  /** Broadcasts to a shape. */
  public static Column tensor_broadcast_to(Object t, Object shape) {
    return call("tensor_broadcast_to", NONE, t, shape);
  }

  /** Joins tensors of one shape along a new axis. Optional: axis. */
  public static Column tensor_stack(Object tensors, Object... optional) {
    return call("tensor_stack", optional, tensors);
  }

  /** Gives the differences of neighbours. Optional: n, axis. */
  public static Column tensor_diff(Column t, Object... optional) {
    return call("tensor_diff", optional, t);
  }

  /** Gives central differences along an axis. */
  public static Column tensor_gradient(Column t, Object axis) {
    return call("tensor_gradient", NONE, t, axis);
  }

  /** Packs eight elements into each byte. Optional: axis. */
  public static Column tensor_packbits(Column t, Object... optional) {
    return call("tensor_packbits", optional, t);
  }

  /** Unpacks each byte into eight elements. Optional: axis. */
  public static Column tensor_unpackbits(Column t, Object... optional) {
    return call("tensor_unpackbits", optional, t);
  }

  /** Sorts along an axis. Optional: axis. */
  public static Column tensor_sort(Column t, Object... optional) {
    return call("tensor_sort", optional, t);
  }

  /** Gives the indices that sort along an axis. Optional: axis. */
  public static Column tensor_argsort(Column t, Object... optional) {
    return call("tensor_argsort", optional, t);
  }

  /** Gives the median. Optional: axes, keepdims, skip_nan. */
  public static Column tensor_median(Column t, Object... optional) {
    return call("tensor_median", optional, t);
  }

  /** Finds where values belong in a sorted vector. Optional: side. */
  public static Column tensor_searchsorted(Object sorted, Object values, Object... optional) {
    return call("tensor_searchsorted", optional, sorted, values);
  }

  /** Picks elements along an axis, by indices of the same rank. */
  public static Column tensor_take_along_axis(Object t, Object indices, Object axis) {
    return call("tensor_take_along_axis", NONE, t, indices, axis);
  }

  /** Gives the covariance matrix of the vectors in a group. Optional: ddof. */
  public static Column tensor_cov_agg(Column t, Object... optional) {
    return call("tensor_cov_agg", optional, t);
  }

  /** Correlates with a kernel. Optional: mode, value, axes. */
  public static Column tensor_correlate(Column t, Object kernel, Object... optional) {
    return call("tensor_correlate", optional, t, kernel);
  }

  /** Blurs with a Gaussian. Optional: axes, mode. */
  public static Column tensor_gaussian_blur(Column t, Object sigma, Object... optional) {
    return call("tensor_gaussian_blur", optional, t, sigma);
  }

  /** Samples axes 0 and 1 where a 2x3 matrix says. Optional: size, method, value. */
  public static Column tensor_affine(Column t, Object matrix, Object... optional) {
    return call("tensor_affine", optional, t, matrix);
  }

  /** Turns anticlockwise about the centre. Optional: method, value. */
  public static Column tensor_rotate(Column t, Object degrees, Object... optional) {
    return call("tensor_rotate", optional, t, degrees);
  }

  /** Scales an image's brightness. */
  public static Column tensor_adjust_brightness(Column t, Object factor) {
    return call("tensor_adjust_brightness", NONE, t, factor);
  }

  /** Scales an image's contrast. */
  public static Column tensor_adjust_contrast(Column t, Object factor) {
    return call("tensor_adjust_contrast", NONE, t, factor);
  }

  /** Scales an image's saturation. */
  public static Column tensor_adjust_saturation(Column t, Object factor) {
    return call("tensor_adjust_saturation", NONE, t, factor);
  }

  /** Shifts an image's hue. */
  public static Column tensor_adjust_hue(Column t, Object factor) {
    return call("tensor_adjust_hue", NONE, t, factor);
  }

  /** Gives an image of one grey band. */
  public static Column tensor_grayscale(Column t) {
    return call("tensor_grayscale", NONE, t);
  }

  /**
   * Changes an image's colours at random. Optional: seed, brightness, contrast, saturation, hue.
   */
  public static Column tensor_random_color_jitter(Column t, Column key, Object... optional) {
    return call("tensor_random_color_jitter", optional, t, key);
  }

  /** Gives the spectrum along the last axis. Optional: n. */
  public static Column tensor_rfft(Column t, Object... optional) {
    return call("tensor_rfft", optional, t);
  }

  /** Gives the signal of a spectrum. Optional: n. */
  public static Column tensor_irfft(Column t, Object... optional) {
    return call("tensor_irfft", optional, t);
  }

  /** Gives the power of each frequency in each frame. Optional: hop, power. */
  public static Column tensor_spectrogram(Column t, Object nFft, Object... optional) {
    return call("tensor_spectrogram", optional, t, nFft);
  }
}
