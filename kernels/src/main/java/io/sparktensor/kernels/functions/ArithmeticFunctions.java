package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.A;
import static io.sparktensor.kernels.functions.Parameters.B;
import static io.sparktensor.kernels.functions.Parameters.DTYPE;
import static io.sparktensor.kernels.functions.Parameters.LAST_AXIS;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ops.Arithmetic;
import io.sparktensor.kernels.ops.Casts;
import io.sparktensor.kernels.ops.Operand;
import java.util.List;
import java.util.function.BiFunction;

/** Functions that compute element by element. */
final class ArithmeticFunctions {
  private static final Parameter<Operand> MEAN = Parameters.operand("mean");
  private static final Parameter<Operand> STD = Parameters.operand("std");

  static final List<Declaration> ALL =
      List.of(
          function("tensor_cast", T, DTYPE)
              .doc(
                  "Converts the elements. Integers wrap; a float cast to an integer saturates, and NaN gives 0.")
              .example(
                  "tensor_to_string(tensor_cast(tensor(array(-1.5, 2.9, 300.0)), 'uint8'))",
                  "uint8[3] [0, 2, 255]")
              .as(a -> Casts.cast(a.get(T), a.get(DTYPE))),
          binary("add", "Adds, with broadcasting.", "int32[2] [5, 8]", Arithmetic::add),
          binary("sub", "Subtracts, with broadcasting.", "int32[2] [1, 4]", Arithmetic::subtract),
          binary("mul", "Multiplies, with broadcasting.", "int32[2] [6, 12]", Arithmetic::multiply),
          binary(
              "div",
              "Divides, with broadcasting. Integers give float64.",
              "float64[2] [1.5, 3.0]",
              Arithmetic::divide),
          function("tensor_normalize", T, MEAN, STD, LAST_AXIS)
              .doc(
                  "Gives (t - mean) / std, where each is a number or has a value for each entry of axis; one of higher rank broadcasts. Floats keep their dtype, and integers give float32.")
              .example(
                  "tensor_to_string(tensor_normalize(tensor(array(10, 20)), array(8, 10), array(2, 4)))",
                  "float32[2] [1.0, 2.5]")
              .as(a -> Arithmetic.normalize(a.get(T), a.get(MEAN), a.get(STD), a.get(LAST_AXIS))));

  private ArithmeticFunctions() {}

  private static Declaration binary(
      String name, String doc, String result, BiFunction<Operand, Operand, Node> operation) {
    return function("tensor_" + name, A, B)
        .doc(doc)
        .example("tensor_to_string(tensor_" + name + "(tensor(array(3, 6)), 2))", result)
        .as(a -> operation.apply(a.get(A), a.get(B)));
  }
}
