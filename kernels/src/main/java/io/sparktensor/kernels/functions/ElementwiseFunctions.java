package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.A;
import static io.sparktensor.kernels.functions.Parameters.B;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Term;
import io.sparktensor.kernels.ops.Arithmetic;
import io.sparktensor.kernels.ops.Bitwise;
import io.sparktensor.kernels.ops.Comparisons;
import io.sparktensor.kernels.ops.Comparisons.Relation;
import io.sparktensor.kernels.ops.FloorDivision;
import io.sparktensor.kernels.ops.Lookups;
import io.sparktensor.kernels.ops.Operand;
import io.sparktensor.kernels.ops.Unary;
import io.sparktensor.kernels.ops.WeakNumber;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/** The further functions that compute element by element. */
final class ElementwiseFunctions {
  private static final String AS_FLOAT = " Integers give the narrowest float that holds them.";
  private static final String SHIFTS_OUT =
      " A count that is negative, or the dtype's width or more, shifts every bit out.";
  private static final Parameter<WeakNumber> NAN =
      Parameters.number("nan", Parameter.Kind.NUMBER, any -> {}).or(0L);
  private static final Parameter<Operand> C = Parameters.operand("c");
  private static final Parameter<Operand> LOW = Parameters.operand("low").orAbsent();
  private static final Parameter<Operand> HIGH = Parameters.operand("high").orAbsent();

  static final List<Declaration> ALL =
      List.of(
          unary("abs", "Gives the absolute value.", "-2, 3", "int32[2] [2, 3]", Unary::abs),
          unary(
              "neg",
              "Changes the sign. Unsigned integers wrap.",
              "-2, 3",
              "int32[2] [2, -3]",
              Unary::negate),
          real("sqrt", "Gives the square root.", "4, 9", "[2.0, 3.0]"),
          real("exp", "Raises e to each element.", "0, -1000", "[1.0, 0.0]"),
          real("expm1", "Gives exp(t) - 1, accurately even near 0.", "0, -1000", "[0.0, -1.0]"),
          real("log", "Gives the natural logarithm.", "1, 0", "[0.0, -Infinity]"),
          real("log2", "Gives the logarithm to base 2.", "1, 8", "[0.0, 3.0]", Unary::binaryLog),
          real(
              "log10",
              "Gives the logarithm to base 10.",
              "1, 100",
              "[0.0, 2.0]",
              Unary::decimalLog),
          real(
              "log1p",
              "Gives log(1 + t), accurately even near 0.",
              "0, -1",
              "[0.0, -Infinity]",
              Unary::logOfOnePlus),
          real("sin", "Gives the sine of angles in radians.", "0, pi() / 2", "[0.0, 1.0]"),
          real("cos", "Gives the cosine of angles in radians.", "0, pi()", "[1.0, -1.0]"),
          real("tan", "Gives the tangent of angles in radians.", "0, 1e-9", "[0.0, 1.0E-9]"),
          real(
              "asin",
              "Gives the inverse sine, from -pi/2 to pi/2.",
              "0, 1",
              "[0.0, 1.5707963267948966]"),
          real(
              "acos",
              "Gives the inverse cosine, from 0 to pi.",
              "1, -1",
              "[0.0, 3.141592653589793]"),
          real(
              "atan",
              "Gives the inverse tangent, from -pi/2 to pi/2.",
              "0, 1",
              "[0.0, 0.7853981633974483]"),
          real("sinh", "Gives the hyperbolic sine.", "0, -1000", "[0.0, -Infinity]"),
          real("cosh", "Gives the hyperbolic cosine.", "0, -1000", "[1.0, Infinity]"),
          real("tanh", "Gives the hyperbolic tangent.", "0, 100", "[0.0, 1.0]"),
          real("erf", "Gives the error function.", "0, -10", "[0.0, -1.0]", builtIn("erf")),
          real("sigmoid", "Gives 1 / (1 + exp(-t)).", "0, 100", "[0.5, 1.0]", Unary::sigmoid),
          unary(
              "round",
              "Rounds to whole numbers, and halves to even ones.",
              "1.5, 2.5",
              "float64[2] [2.0, 2.0]",
              Unary::round),
          whole("floor", "Rounds down.", "[1.0, -2.0]", x -> Term.math("floor", x)),
          whole("ceil", "Rounds up.", "[2.0, -1.0]", x -> Term.math("ceil", x)),
          whole("trunc", "Rounds towards zero.", "[1.0, -1.0]", builtIn("trunc")),
          unary(
              "sign",
              "Gives -1, 0 or 1 by each element's sign. NaN stays NaN.",
              "-2, 0, 3",
              "int32[3] [-1, 0, 1]",
              Unary::sign),
          unary(
              "isnan",
              "Tells which elements are NaN.",
              "1.0, double('nan')",
              "bool[2] [false, true]",
              Unary::isNan),
          unary(
              "isinf",
              "Tells which elements are infinite.",
              "1.0, double('-inf')",
              "bool[2] [false, true]",
              Unary::isInfinite),
          unary(
              "isfinite",
              "Tells which elements are neither NaN nor infinite.",
              "1.0, double('nan')",
              "bool[2] [true, false]",
              Unary::isFinite),
          function("tensor_nan_to_num", T, NAN)
              .doc(
                  "Replaces NaN with nan, and each infinity with the dtype's nearest finite number.")
              .example(
                  "tensor_to_string(tensor_nan_to_num(tensor(array(1.0, double('nan'))), -1))",
                  "float64[2] [1.0, -1.0]")
              .as(a -> Unary.nanToNumber(a.get(T), a.get(NAN))),
          binary(
              "mod",
              "Gives the remainder of tensor_floor_div, which has the sign of b. An integer divided by 0 leaves 0.",
              "int32[3] [1, 0, 1]",
              FloorDivision::remainder),
          binary(
              "floor_div",
              "Divides a by b and rounds down. An integer divided by 0 gives 0.",
              "int32[3] [0, 1, 1]",
              FloorDivision::quotient),
          realOfTwo(
              "atan2",
              "Gives the angle of the point at y = a and x = b, from -pi to pi.",
              "array(0, 1), 0",
              "[0.0, 1.5707963267948966]"),
          realOfTwo(
              "hypot",
              "Gives sqrt(a * a + b * b), even where a square would overflow.",
              "array(0, 3), 4",
              "[4.0, 5.0]"),
          binary(
              "pow",
              "Raises a to the power b. An integer to a negative integer power is an error.",
              "int32[3] [1, 4, 9]",
              Arithmetic::power),
          binary(
              "minimum",
              "Gives the lesser of a and b, or NaN if either is.",
              "int32[3] [1, 2, 2]",
              (a, b) -> Comparisons.extreme(a, b, Term::min)),
          binary(
              "maximum",
              "Gives the greater of a and b, or NaN if either is.",
              "int32[3] [2, 2, 3]",
              (a, b) -> Comparisons.extreme(a, b, Term::max)),
          comparison(
              "eq",
              "=",
              "false, true, false",
              (a, b) -> Comparisons.compare(a, b, Relation::equal)),
          comparison(
              "ne",
              "!=",
              "true, false, true",
              (a, b) -> Comparisons.compare(a, b, order -> order.equal().not())),
          comparison(
              "lt", "<", "true, false, false", (a, b) -> Comparisons.compare(a, b, Relation::less)),
          comparison(
              "le",
              "<=",
              "true, true, false",
              (a, b) -> Comparisons.compare(a, b, Relation::lessOrEqual)),
          comparison(
              "gt", ">", "false, false, true", (a, b) -> Comparisons.compare(b, a, Relation::less)),
          comparison(
              "ge",
              ">=",
              "false, true, true",
              (a, b) -> Comparisons.compare(b, a, Relation::lessOrEqual)),
          binary(
              "bitwise_and",
              "Gives the bits that integers share; for bool, logical and.",
              "int32[3] [0, 2, 2]",
              (a, b) -> Bitwise.combine(a, b, Term::and)),
          binary(
              "bitwise_or",
              "Gives the bits that either integer has; for bool, logical or.",
              "int32[3] [3, 2, 3]",
              (a, b) -> Bitwise.combine(a, b, Term::or)),
          binary(
              "bitwise_xor",
              "Gives the bits in which integers differ; for bool, exclusive or.",
              "int32[3] [3, 0, 1]",
              (a, b) -> Bitwise.combine(a, b, Term::xor)),
          unary(
              "bitwise_not",
              "Inverts every bit of integers; for bool, logical not.",
              "0, 5",
              "int32[2] [-1, -6]",
              Bitwise::not),
          unary(
              "bitwise_count",
              "Counts the set bits in each integer's absolute value.",
              "7, -4",
              "uint8[2] [3, 1]",
              Bitwise::count),
          binary(
              "left_shift",
              "Shifts the integers a left by b bits." + SHIFTS_OUT,
              "int32[3] [4, 8, 12]",
              Bitwise::shiftLeft),
          binary(
              "right_shift",
              "Shifts the integers a right by b bits, keeping the sign." + SHIFTS_OUT,
              "int32[3] [0, 0, 0]",
              Bitwise::shiftRight),
          function("tensor_isin", A, B)
              .doc(
                  "Tells for each element of a whether b, of any shape, has an equal one. NaN equals nothing.")
              .example(
                  "tensor_to_string(tensor_isin(tensor(array(1, 2, 3)), array(3, 1)))",
                  "bool[3] [true, false, true]")
              .as(a -> Lookups.isIn(a.get(A), a.get(B))),
          function("tensor_where", C, A, B)
              .doc("Gives a where c is not zero, and b elsewhere. All three broadcast.")
              .example(
                  "tensor_to_string(tensor_where(tensor(array(true, false)), tensor(array(1, 2)), 0))",
                  "int32[2] [1, 0]")
              .as(a -> Comparisons.where(a.get(C).tensor(), a.get(A), a.get(B))),
          function("tensor_clip", T, LOW, HIGH)
              .doc(
                  "Limits the elements to the range from low to high, which broadcast; either may be left out. NaN stays NaN.")
              .example(
                  "tensor_to_string(tensor_clip(tensor(array(-5, 3, 20)), 0, 10))",
                  "int32[3] [0, 3, 10]")
              .as(a -> Comparisons.clip(a.get(T), a.find(LOW), a.find(HIGH))));

  private ElementwiseFunctions() {}

  /** Names a function that OpenCL has, and that {@code JavaKernels} supplies in place of Math. */
  private static UnaryOperator<Term> builtIn(String name) {
    return x -> Term.intrinsic(name, x.type(), x);
  }

  private static Declaration real(String name, String doc, String elements, String result) {
    return real(name, doc, elements, result, x -> Term.math(name, x));
  }

  private static Declaration real(
      String name, String doc, String elements, String result, UnaryOperator<Term> body) {
    return unary(name, doc + AS_FLOAT, elements, "float64[2] " + result, t -> Unary.real(t, body));
  }

  private static Declaration realOfTwo(String name, String doc, String arguments, String result) {
    return function("tensor_" + name, A, B)
        .doc(doc + " They broadcast." + AS_FLOAT)
        .example("tensor_to_string(tensor_" + name + "(" + arguments + "))", "float64[2] " + result)
        .as(a -> Arithmetic.real(a.get(A), a.get(B), (x, y) -> Term.math(name, x, y)));
  }

  private static Declaration whole(
      String name, String doc, String result, UnaryOperator<Term> rounding) {
    return unary(
        name,
        doc + " Integers stay as they are.",
        "1.5, -1.5",
        "float64[2] " + result,
        t -> Unary.whole(t, rounding));
  }

  private static Declaration unary(
      String name, String doc, String elements, String result, UnaryOperator<Node> operation) {
    return function("tensor_" + name, T)
        .doc(doc)
        .example("tensor_to_string(tensor_" + name + "(tensor(array(" + elements + "))))", result)
        .as(a -> operation.apply(a.get(T)));
  }

  private static Declaration comparison(
      String name, String sign, String result, BiFunction<Operand, Operand, Node> operation) {
    return binary(
        name,
        "Tells where a " + sign + " b. Integers of any dtypes compare exactly.",
        "bool[3] [" + result + "]",
        operation);
  }

  private static Declaration binary(
      String name, String doc, String result, BiFunction<Operand, Operand, Node> operation) {
    return function("tensor_" + name, A, B)
        .doc(doc + " They broadcast.")
        .example("tensor_to_string(tensor_" + name + "(tensor(array(1, 2, 3)), 2))", result)
        .as(a -> operation.apply(a.get(A), a.get(B)));
  }
}
