package io.sparktensor.spark.results.reference;

/** More lines of {@link Reference}. The numbers are the units that OpenCL 1.2 may be off by. */
final class MathTable {
  private MathTable() {}

  static void define() {
    Reference.define("tensor_sin", "t", a -> Angles.wave(a, Math::sin));
    Reference.define("tensor_cos", "t", a -> Angles.wave(a, Math::cos));
    Reference.define("tensor_tan", "t", Angles::tangent);
    Reference.define("tensor_asin", "t", a -> Mathematics.rising(a, Math::asin, 4));
    Reference.define("tensor_acos", "t", Mathematics::acos);
    Reference.define("tensor_atan", "t", a -> Mathematics.rising(a, Math::atan, 5));
    Reference.define("tensor_atan2", "a b", Angles::ofPoint);
    Reference.define("tensor_hypot", "a b", Angles::hypotenuse);
    Reference.define("tensor_sinh", "t", a -> Mathematics.rising(a, Math::sinh, 4));
    Reference.define("tensor_cosh", "t", Mathematics::cosh);
    Reference.define(
        "tensor_log2", "t", a -> Mathematics.rising(a, x -> Math.log(x) / Math.log(2), 3));
    Reference.define("tensor_log10", "t", a -> Mathematics.rising(a, Math::log10, 3));
    Reference.define("tensor_log1p", "t", a -> Mathematics.rising(a, Math::log1p, 2));
    Reference.define("tensor_expm1", "t", a -> Mathematics.rising(a, Math::expm1, 3));
    Reference.define("tensor_erf", "t", a -> Mathematics.rising(a, Mathematics::erf, 16));
    Reference.define("tensor_sign", "t", Mathematics::sign);
    Reference.define("tensor_ceil", "t", a -> Mathematics.whole(a.tensor("t"), Math::ceil));
    Reference.define(
        "tensor_trunc",
        "t",
        a -> Mathematics.whole(a.tensor("t"), x -> x < 0 ? Math.ceil(x) : Math.floor(x)));
    Reference.define("tensor_mod", "a b", a -> Quotients.of(a, true));
    Reference.define("tensor_floor_div", "a b", a -> Quotients.of(a, false));

    Reference.define("tensor_isfinite", "t", a -> Logic.test(a, Double::isFinite));
    Reference.define("tensor_isinf", "t", a -> Logic.test(a, Double::isInfinite));
    Reference.define("tensor_nan_to_num", "t nan", Logic::nanToNumber);
    Reference.define("tensor_bitwise_xor", "a b", a -> Logic.bitwise(a, (x, y) -> x ^ y));
    Reference.define("tensor_bitwise_not", "t", Logic::invert);
    Reference.define("tensor_bitwise_count", "t", Logic::countBits);
    Reference.define("tensor_left_shift", "a b", a -> Logic.shift(a, 1));
    Reference.define("tensor_right_shift", "a b", a -> Logic.shift(a, -1));

    Reference.define("tensor_arange", "start stop step", Creations::arange);
    Reference.define("tensor_full", "shape value dtype", Creations::full);
    Reference.define("tensor_one_hot", "t length", Creations::oneHot);
    Reference.define("tensor_rand", "shape key seed", NaiveDraws::uniformNoise);
    Reference.define("tensor_randn", "shape key seed", NaiveDraws::normalNoise);
  }
}
