package io.sparktensor.spark.results.reference;

import io.sparktensor.kernels.DType;
import java.math.BigInteger;
import java.util.List;
import java.util.function.DoublePredicate;
import java.util.function.IntPredicate;
import java.util.function.LongBinaryOperator;

/** The functions that compare, choose between or mask elements. */
final class Logic {
  private Logic() {}

  /**
   * @param holds is given the sign of {@code a - b}
   * @param besideNaN the answer if either is NaN
   */
  static NaiveTensor compare(Arguments arguments, IntPredicate holds, boolean besideNaN) {
    return Broadcast.map(
        DType.BOOL,
        comparable(arguments),
        xs ->
            Element.ofTruth(
                xs.stream().anyMatch(Element::isNaN)
                    ? besideNaN
                    : holds.test(xs.get(0).order(xs.get(1)))));
  }

  /** Whether each element of {@code a} equals any of {@code b}. */
  static NaiveTensor isIn(Arguments arguments) {
    List<NaiveTensor> sides = comparable(arguments);
    List<Element> values = sides.get(1).elements().stream().filter(y -> !y.isNaN()).toList();
    return sides
        .get(0)
        .map(
            DType.BOOL,
            x -> Element.ofTruth(!x.isNaN() && values.stream().anyMatch(y -> x.order(y) == 0)));
  }

  /** NumPy compares integers by value, whatever their dtypes, and all else once promoted. */
  private static List<NaiveTensor> comparable(Arguments arguments) {
    NaiveTensor a = arguments.tensor("a");
    NaiveTensor b = arguments.tensor("b");
    DType dtype = Promotion.of(arguments.get("a"), arguments.get("b"));
    return a.dtype().isFloat() || b.dtype().isFloat()
        ? List.of(a.cast(dtype), b.cast(dtype))
        : List.of(a, b);
  }

  static NaiveTensor isNaN(Arguments arguments) {
    return test(arguments, Double::isNaN);
  }

  static NaiveTensor test(Arguments arguments, DoublePredicate holds) {
    return arguments.tensor("t").map(DType.BOOL, x -> Element.ofTruth(holds.test(x.low())));
  }

  static NaiveTensor nanToNumber(Arguments arguments) {
    NaiveTensor t = arguments.tensor("t");
    double nan = arguments.has("nan") ? arguments.tensor("nan").get().low() : 0;
    return t.map(
        t.dtype(),
        x ->
            Double.isFinite(x.low())
                ? x
                : Element.ofFloat(
                    x.dtype(),
                    x.isNaN() ? nan : Math.copySign(Formats.largestFloat(x.dtype()), x.low())));
  }

  static NaiveTensor invert(Arguments arguments) {
    NaiveTensor t = integers(arguments);
    return t.map(
        t.dtype(),
        x -> Element.ofBits(x.dtype(), x.dtype() == DType.BOOL ? 1 - x.bits() : ~x.bits()));
  }

  static NaiveTensor countBits(Arguments arguments) {
    return integers(arguments)
        .map(DType.UINT8, x -> Element.ofBits(DType.UINT8, x.whole().abs().bitCount()));
  }

  private static NaiveTensor integers(Arguments arguments) {
    Refusal.unless(!arguments.tensor("t").dtype().isFloat(), "floats have no bitwise operations");
    return arguments.tensor("t");
  }

  /** To the left if {@code sign} is 1, to the right if it is -1. */
  static NaiveTensor shift(Arguments arguments, int sign) {
    DType promoted = Promotion.of(arguments.get("a"), arguments.get("b"));
    Refusal.unless(!promoted.isFloat(), "floats have no bitwise operations");
    DType dtype = promoted == DType.BOOL ? DType.INT8 : promoted;
    return Broadcast.pairs(
        arguments,
        dtype,
        (a, b) -> {
          int count = b.low() < 0 ? 64 : (int) Math.min(b.low(), 64);
          return Element.ofBits(dtype, a.whole().shiftLeft(sign * count).longValue());
        });
  }

  static NaiveTensor bitwise(Arguments arguments, LongBinaryOperator operator) {
    DType dtype = Promotion.of(arguments.get("a"), arguments.get("b"));
    Refusal.unless(!dtype.isFloat(), "floats have no bitwise operations");
    return Broadcast.pairs(
        arguments,
        dtype,
        (a, b) -> Element.ofBits(dtype, operator.applyAsLong(a.bits(), b.bits())));
  }

  /** The maximum if {@code sign} is 1, the minimum if it is -1. */
  static NaiveTensor extreme(Arguments arguments, int sign) {
    DType dtype = Promotion.of(arguments.get("a"), arguments.get("b"));
    return Broadcast.pairs(arguments, dtype, (a, b) -> extreme(a, b, sign));
  }

  private static Element extreme(Element a, Element b, int sign) {
    if (a.dtype().isFloat()) {
      return FloatFolds.extreme(a.dtype(), List.of(a, b), sign);
    }
    return sign * a.order(b) > 0 ? a : b;
  }

  static NaiveTensor where(Arguments arguments) {
    DType dtype = Promotion.of(arguments.get("a"), arguments.get("b"));
    return Broadcast.map(
        dtype,
        List.of(
            arguments.tensor("c").cast(DType.BOOL),
            Broadcast.operand(arguments.get("a"), dtype),
            Broadcast.operand(arguments.get("b"), dtype)),
        xs -> xs.get(xs.get(0).bits() != 0 ? 1 : 2));
  }

  static NaiveTensor clip(Arguments arguments) {
    DType dtype = Promotion.of(arguments.get("t"), arguments.get("low"), arguments.get("high"));
    return Broadcast.map(
        dtype,
        List.of(
            arguments.tensor("t").cast(dtype),
            bound(arguments, "low", dtype),
            bound(arguments, "high", dtype)),
        xs -> extreme(extreme(xs.get(0), xs.get(1), 1), xs.get(2), -1));
  }

  /** NumPy drops a weak integer bound that no element of the dtype can pass. */
  private static NaiveTensor bound(Arguments arguments, String name, DType dtype) {
    if (dtype.isFloat() || !(arguments.get(name) instanceof Number number)) {
      return Broadcast.operand(arguments.get(name), dtype);
    }
    BigInteger written = BigInteger.valueOf(number.longValue());
    BigInteger bound =
        name.equals("low")
            ? written.max(Formats.smallestInteger(dtype))
            : written.min(Formats.largestInteger(dtype));
    return Broadcast.operand(bound.longValueExact(), dtype);
  }
}
