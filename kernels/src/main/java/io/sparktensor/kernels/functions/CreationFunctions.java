package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.KEY;
import static io.sparktensor.kernels.functions.Parameters.SEED;
import static io.sparktensor.kernels.functions.Parameters.SHAPE;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ops.Creation;
import io.sparktensor.kernels.ops.Noise;
import io.sparktensor.kernels.ops.Operand;
import java.util.List;

/** Functions that make a tensor from a few numbers. */
final class CreationFunctions {
  private static final String REPEATABLE =
      " An element depends only on key, seed and its row-major position, and has the same bits on every device.";
  private static final Parameter<Number> START = exact("start");
  private static final Parameter<Number> STOP = exact("stop");
  private static final Parameter<Number> STEP = exact("step").or(1L);
  private static final Parameter<Operand> VALUE = Parameters.operand("value");
  private static final Parameter<DType> DTYPE = Parameters.DTYPE.orAbsent();
  private static final Parameter<Operand> INDICES = Parameters.operand("t");
  private static final Parameter<Long> LENGTH = Parameters.integer("length", 0, Shape.MAX_ELEMENTS);

  static final List<Declaration> ALL =
      List.of(
          function("tensor_arange", START, STOP, STEP)
              .doc(
                  "Counts in steps from start up to, but not including, stop. Three integers give int64, and other numbers float64.")
              .example("tensor_to_string(tensor_arange(0, 10, 4))", "int64[3] [0, 4, 8]")
              .as(a -> Creation.arange(a.get(START), a.get(STOP), a.get(STEP))),
          function("tensor_full", SHAPE, VALUE, DTYPE)
              .doc(
                  "Fills a shape with a number, or with a tensor that broadcasts to it. Without dtype, a number gives bool, int64 or float64.")
              .example("tensor_to_string(tensor_full(array(3), 7, 'uint8'))", "uint8[3] [7, 7, 7]")
              .as(a -> Creation.full(a.get(SHAPE), a.get(VALUE), a.find(DTYPE))),
          function("tensor_one_hot", INDICES, LENGTH)
              .doc(
                  "Adds a last axis of this length, which is true at each index in t and false elsewhere. An index outside 0 to length - 1 is an error.")
              .example("tensor_to_string(tensor_one_hot(1, 3))", "bool[3] [false, true, false]")
              .as(a -> Creation.oneHot(a.get(INDICES), a.get(LENGTH))),
          function("tensor_rand", SHAPE, KEY, SEED)
              .doc("Draws float32 numbers from 0 up to, but not including, 1." + REPEATABLE)
              .example(
                  "tensor_to_array(tensor_rand(array(2), 'cat.jpg'), 'float')",
                  "[0.66984797, 0.063245416]")
              .as(a -> Noise.uniform(a.get(SHAPE), a.get(KEY), a.get(SEED))),
          function("tensor_randn", SHAPE, KEY, SEED)
              .doc("Draws float32 numbers from the standard normal distribution." + REPEATABLE)
              .example(
                  "tensor_to_array(tensor_randn(array(2), 'cat.jpg'), 'float')",
                  "[-0.9209309, 0.093606874]")
              .as(a -> Noise.normal(a.get(SHAPE), a.get(KEY), a.get(SEED))));

  private CreationFunctions() {}

  /** Declares a setting of one number, which stays an integer if it is one. */
  private static Parameter<Number> exact(String name) {
    return new Parameter<>(
        name,
        Parameter.Kind.REALS,
        value -> {
          if (value instanceof Number number) {
            return number;
          }
          throw new TensorException(name + " must be a number, not " + value);
        });
  }
}
