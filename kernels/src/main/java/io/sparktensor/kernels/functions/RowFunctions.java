package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.KEY;
import static io.sparktensor.kernels.functions.Parameters.SEED;

import io.sparktensor.kernels.functions.Declaration.Result;
import io.sparktensor.kernels.functions.Implementation.Builtin;
import java.util.List;

/** Functions that decide something for a whole row. */
final class RowFunctions {
  private static final Parameter<String> NAME =
      new Parameter<>("name", Parameter.Kind.STRING, String.class::cast);

  static final List<Declaration> ALL =
      List.of(
          function("tensor_random_uniform", KEY, SEED)
              .giving(Result.ITEM)
              .doc(
                  "Draws a DOUBLE from 0 up to, but not including, 1. The draw depends only on key and seed, so it suits a random brightness or a split of the rows that must not change.")
              .example("round(tensor_random_uniform('cat.jpg', seed => 1), 4)", "0.3267")
              .as(Builtin.RANDOM_UNIFORM),
          function("try_tensor", Parameters.operand("expression"))
              .doc(
                  "Gives the value of an expression of any type, or NULL for a row in which one of the tensor functions written inside it fails, such as on a corrupt image. Other errors still fail the query, as do arguments of the wrong type and literal settings that suit no row, such as a misspelt mode. It must hold a tensor function: it does not reach into a column or an aggregate. For an aggregate's rows, put it inside the aggregate.")
              .example(
                  "try_tensor(tensor_reshape(tensor(array(1, 2, 3)), array(2, 2))) IS NULL", "true")
              .as(Builtin.TRY),
          function("tensor_let", NAME, Parameters.operand("t"), Parameters.operand("expression"))
              .doc(
                  "Gives the value of an expression of any type, in which tensor_ref(name) stands for the tensor t. Use it where each step of a chain reads the step before it twice: written out, such a chain doubles in length with each step, and Spark is slow to plan it. The Python and Java functions do this by themselves.")
              .example(
                  "tensor_let('x', tensor_add(array(1, 2), 1), tensor_to_string(tensor_mul(tensor_ref('x'), tensor_ref('x'))))",
                  "int64[2] [4, 9]")
              .as(Builtin.LET),
          function("tensor_ref", NAME)
              .doc("Gives the tensor that the nearest tensor_let around it has given this name.")
              .example("tensor_let('x', 7, tensor_item(tensor_ref('x')))", "7.0")
              .as(Builtin.REF));

  private RowFunctions() {}
}
