package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.AXES;
import static io.sparktensor.kernels.functions.Parameters.AXIS;
import static io.sparktensor.kernels.functions.Parameters.FIRST_AXIS;
import static io.sparktensor.kernels.functions.Parameters.LAST_AXIS;
import static io.sparktensor.kernels.functions.Parameters.SKIP_NAN;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.ops.Differences;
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
  private static final Parameter<Operand> WEIGHTS = Parameters.operand("weights").orAbsent();
  private static final Parameter<Long> N = Parameters.integer("n", 0, Long.MAX_VALUE).or(1L);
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
          function("tensor_take_along_axis", T, INDICES, AXIS)
              .doc(
                  "Picks elements along an axis by indices of the same rank, such as those of tensor_argsort. The other axes broadcast. Negative indices count from the end, and one out of range is an error.")
              .example(
                  "tensor_to_string(tensor_take_along_axis(tensor(array(array(1, 2), array(3, 4))), array(array(1), array(0)), 1))",
                  "int32[2, 1] [[2], [3]]")
              .as(a -> Lookups.takeAlongAxis(a.get(T), a.get(INDICES), a.get(AXIS))),
          function("tensor_diff", T, N, LAST_AXIS)
              .doc(
                  "Subtracts each element from the next along an axis, n times over; n is at most "
                      + Differences.MAX_ORDER
                      + ". The dtype stays, so integers wrap, and bools tell whether they differ.")
              .example(
                  "tensor_to_string(tensor_diff(tensor(array(1, 4, 9, 16))))", "int32[3] [3, 5, 7]")
              .as(a -> Differences.diff(a.get(T), a.get(N), a.get(LAST_AXIS))),
          function("tensor_gradient", T, AXIS)
              .doc(
                  "Gives the slope along an axis, in the dtype of tensor_mean: central differences, and one-sided ones at the ends. The axis needs two elements or more.")
              .example(
                  "tensor_to_string(tensor_gradient(tensor(array(1, 4, 9, 16)), 0))",
                  "float64[4] [3.0, 4.0, 6.0, 7.0]")
              .as(a -> Differences.gradient(a.get(T), a.get(AXIS))),
          function("tensor_cumsum", T, AXIS)
              .doc("Gives the running sum along an axis, in the dtype of tensor_sum.")
              .example(
                  "tensor_to_string(tensor_cumsum(tensor(array(1, 2, 3)), 0))",
                  "int64[3] [1, 3, 6]")
              .as(a -> Sums.running(a.get(T), a.get(AXIS))),
          function("tensor_quantile", T, Q, AXES, SKIP_NAN)
              .doc(
                  "Gives quantiles by linear interpolation, in the dtype of tensor_mean. q is a number or an array, whose axes come first in the result.")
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
          function("tensor_bincount", T, LENGTH, WEIGHTS)
              .doc(
                  "Counts each of the integers 0 to length - 1 among all elements, and ignores the others. With weights, which has the shape of t, it gives the float64 sum of each integer's weights instead.")
              .example(
                  "tensor_to_string(tensor_bincount(tensor(array(2, 0, 2, 7)), 3))",
                  "int64[3] [1, 0, 2]")
              .as(
                  a -> {
                    int length = a.get(LENGTH).intValue();
                    Operand weights = a.find(WEIGHTS);
                    return weights == null
                        ? Lookups.binCount(a.get(T), length)
                        : Lookups.binSums(a.get(T), length, weights.tensor());
                  }),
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
