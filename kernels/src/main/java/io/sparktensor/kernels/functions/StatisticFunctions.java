package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.AXES;
import static io.sparktensor.kernels.functions.Parameters.AXIS;
import static io.sparktensor.kernels.functions.Parameters.FIRST_AXIS;
import static io.sparktensor.kernels.functions.Parameters.LAST_AXIS;
import static io.sparktensor.kernels.functions.Parameters.SKIP_NAN;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.ops.Lookups;
import io.sparktensor.kernels.ops.Operand;
import io.sparktensor.kernels.ops.Reduction;
import io.sparktensor.kernels.ops.Sorts;
import io.sparktensor.kernels.ops.Sums;
import java.util.List;

/** Functions that pick, order, count and accumulate elements. */
final class StatisticFunctions {
  private static final Parameter<Operand> INDICES = Parameters.operand("indices");
  private static final Parameter<Operand> Q =
      new Parameter<>("q", Parameter.Kind.TENSOR, q -> Sorts.checkedQuantiles((Operand) q));
  private static final Parameter<Long> LENGTH =
      Parameters.integer("length", 0, TensorType.MAX_BYTES / Long.BYTES);
  private static final Parameter<Long> K = Parameters.integer("k", 0, Long.MAX_VALUE);
  private static final Parameter<Boolean> LARGEST = Parameters.flag("largest", true);

  static final List<Declaration> ALL =
      List.of(
          function("tensor_take", T, INDICES, FIRST_AXIS)
              .doc(
                  "Picks entries of one axis, whose place the shape of indices takes. Negative indices count from the end, and one out of range is an error. A bool counts as the index 0 or 1, not as a mask.")
              .example(
                  "tensor_to_string(tensor_take(tensor(array(10, 20, 30)), array(2, 0, -1)))",
                  "int32[3] [30, 10, 30]")
              .as(a -> Lookups.take(a.get(T), a.get(INDICES), a.get(FIRST_AXIS))),
          function("tensor_cumsum", T, AXIS)
              .doc("Gives the running sum along an axis, in the dtype of tensor_sum.")
              .example(
                  "tensor_to_string(tensor_cumsum(tensor(array(1, 2, 3)), 0))",
                  "int64[3] [1, 3, 6]")
              .as(a -> Sums.running(a.get(T), a.get(AXIS))),
          function("tensor_quantile", T, Q, AXES, SKIP_NAN)
              .doc(
                  "Gives quantiles by linear interpolation, in the dtype of tensor_mean; 0.5 is the median. q is a number or an array, whose axes come first in the result.")
              .example(
                  "tensor_to_string(tensor_quantile(tensor(array(4, 1, 3, 2)), array(0.5, 1.0)))",
                  "float64[2] [2.5, 4.0]")
              .as(
                  a ->
                      Sorts.quantile(
                          new Reduction(
                              a.get(T),
                              a.axes(AXES).orAll(a.get(T).shape()),
                              false,
                              a.get(SKIP_NAN)),
                          a.get(Q))),
          function("tensor_bincount", T, LENGTH)
              .doc(
                  "Counts each of the integers 0 to length - 1 among all elements, and ignores the others.")
              .example(
                  "tensor_to_string(tensor_bincount(tensor(array(2, 0, 2, 7)), 3))",
                  "int64[3] [1, 0, 2]")
              .as(a -> Lookups.binCount(a.get(T), a.get(LENGTH).intValue())),
          function("tensor_topk", T, K, LAST_AXIS, LARGEST)
              .giving(Declaration.Result.TOP)
              .doc(
                  "Gives a struct of two tensors: the k largest or smallest values along an axis, in order, and their int64 indices. The first of equals comes first, NaN is the largest, and a shorter axis gives all it has.")
              .example(
                  "tensor_to_string(tensor_topk(tensor(array(5, 9, 1, 9)), 3).indices)",
                  "int64[3] [1, 3, 0]")
              .asParts(a -> Sorts.top(a.get(T), a.get(K), a.get(LAST_AXIS), a.get(LARGEST))));

  private StatisticFunctions() {}
}
