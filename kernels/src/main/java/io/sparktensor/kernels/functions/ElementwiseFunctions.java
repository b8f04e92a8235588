package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.A;
import static io.sparktensor.kernels.functions.Parameters.B;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Term;
import io.sparktensor.kernels.ops.Arithmetic;
import io.sparktensor.kernels.ops.Comparisons;
import io.sparktensor.kernels.ops.Comparisons.Relation;
import io.sparktensor.kernels.ops.Lookups;
import io.sparktensor.kernels.ops.Operand;
import io.sparktensor.kernels.ops.Unary;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.UnaryOperator;

/** The further functions that compute element by element. */
final class ElementwiseFunctions {
  private static final String AS_FLOAT = " Integers give the narrowest float that holds them.";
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
          real("sqrt", "Gives the square root.", "4, 9", "[2.0, 3.0]", x -> Term.math("sqrt", x)),
          real(
              "exp",
              "Raises e to each element.",
              "0, -1000",
              "[1.0, 0.0]",
              x -> Term.math("exp", x)),
          real(
              "log",
              "Gives the natural logarithm.",
              "1, 0",
              "[0.0, -Infinity]",
              x -> Term.math("log", x)),
          real(
              "tanh",
              "Gives the hyperbolic tangent.",
              "0, 100",
              "[0.0, 1.0]",
              x -> Term.math("tanh", x)),
          real("sigmoid", "Gives 1 / (1 + exp(-t)).", "0, 100", "[0.5, 1.0]", Unary::sigmoid),
          unary(
              "round",
              "Rounds to whole numbers, and halves to even ones.",
              "1.5, 2.5",
              "float64[2] [2.0, 2.0]",
              Unary::round),
          unary("floor", "Rounds down.", "1.5, -1.5", "float64[2] [1.0, -2.0]", Unary::floor),
          unary(
              "isnan",
              "Tells which elements are NaN.",
              "1.0, double('nan')",
              "bool[2] [false, true]",
              Unary::isNan),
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
              (a, b) -> Arithmetic.bitwise(a, b, Term::and)),
          binary(
              "bitwise_or",
              "Gives the bits that either integer has; for bool, logical or.",
              "int32[3] [3, 2, 3]",
              (a, b) -> Arithmetic.bitwise(a, b, Term::or)),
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

  private static Declaration real(
      String name, String doc, String elements, String result, UnaryOperator<Term> body) {
    return unary(name, doc + AS_FLOAT, elements, "float64[2] " + result, t -> Unary.real(t, body));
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
