package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.AXES;
import static io.sparktensor.kernels.functions.Parameters.SKIP_NAN;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ops.Axes;
import io.sparktensor.kernels.ops.Extremes;
import io.sparktensor.kernels.ops.Reduction;
import io.sparktensor.kernels.ops.Sorts;
import io.sparktensor.kernels.ops.Sums;
import java.util.List;
import java.util.function.BiFunction;
import java.util.function.Function;

/** Functions that fold axes within each row's tensor. */
final class ReductionFunctions {
  private static final Parameter<Boolean> KEEPDIMS = Parameters.flag("keepdims", false);
  private static final Parameter<Long> DDOF = Parameters.integer("ddof", ddof -> {}).or(0L);
  private static final Parameter<Long> AXIS = Parameters.AXIS.orAbsent();

  static final List<Declaration> ALL =
      List.of(
          numeric(
              "sum",
              "Adds the elements. Integers give int64 or uint64, and wrap.",
              "int64[2] [7, 14]",
              Sums::sum),
          numeric(
              "mean",
              "Averages the elements. Floats keep their dtype; the rest give float64.",
              "float64[2] [3.5, 7.0]",
              Sums::mean),
          numeric(
              "median",
              "Gives the middle element, or the mean of the middle two, in the dtype of tensor_mean.",
              "float64[2] [3.5, 7.0]",
              Sorts::median),
          numeric(
              "min",
              "Gives the least element. An empty axis is an error.",
              "int32[2] [3, 6]",
              Extremes::min),
          numeric(
              "max",
              "Gives the greatest element. An empty axis is an error.",
              "int32[2] [4, 8]",
              Extremes::max),
          numeric(
              "prod",
              "Multiplies the elements, in the dtype of tensor_sum.",
              "int64[2] [12, 48]",
              Sums::product),
          logical("any", "Tells whether any element is not zero.", "true", Extremes::any),
          logical("all", "Tells whether no element is zero.", "false", Extremes::all),
          numeric(
              "l1_norm",
              "Adds the absolute values, in the dtype of tensor_mean.",
              "float64[2] [7.0, 14.0]",
              Sums::l1Norm),
          numeric(
              "l2_norm",
              "Gives the root of the sum of squares, in the dtype of tensor_mean.",
              "float64[2] [5.0, 10.0]",
              Sums::l2Norm),
          function("tensor_logsumexp", T, AXES, KEEPDIMS, SKIP_NAN)
              .doc("Gives log(sum(exp(t))) without overflow, in the dtype of tensor_mean.")
              .example(
                  "round(tensor_item(tensor_logsumexp(tensor(array(1000, 1000)))), 3)", "1000.693")
              .as(a -> Sums.logSumExp(reduction(a, a.axes(AXES), a.get(SKIP_NAN)))),
          spread("var", "variance", "[0.25, 1.0]", Sums::variance),
          spread("std", "standard deviation", "[0.5, 1.0]", Sums::deviation),
          position("argmin", "least", "0", Extremes::argmin),
          position("argmax", "greatest", "1", Extremes::argmax));

  private ReductionFunctions() {}

  private static Declaration numeric(
      String name, String doc, String result, Function<Reduction, Node> operation) {
    return function("tensor_" + name, T, AXES, KEEPDIMS, SKIP_NAN)
        .doc(doc)
        .example(alongRows(name), result)
        .as(a -> operation.apply(reduction(a, a.axes(AXES), a.get(SKIP_NAN))));
  }

  private static Declaration logical(
      String name, String doc, String result, Function<Reduction, Node> operation) {
    return function("tensor_" + name, T, AXES, KEEPDIMS)
        .doc(doc)
        .example("tensor_item(tensor_" + name + "(tensor(array(0, 2))), 'boolean')", result)
        .as(a -> operation.apply(reduction(a, a.axes(AXES), false)));
  }

  private static Declaration spread(
      String name, String what, String result, BiFunction<Reduction, Long, Node> operation) {
    return function("tensor_" + name, T, AXES, KEEPDIMS, DDOF, SKIP_NAN)
        .doc(
            "Gives the " + what + ", dividing by the count less ddof, in the dtype of tensor_mean.")
        .example(alongRows(name), "float64[2] " + result)
        .as(a -> operation.apply(reduction(a, a.axes(AXES), a.get(SKIP_NAN)), a.get(DDOF)));
  }

  private static Declaration position(
      String name, String what, String result, Function<Reduction, Node> operation) {
    return function("tensor_" + name, T, AXIS, KEEPDIMS, SKIP_NAN)
        .doc(
            "Gives the int64 position of the "
                + what
                + " element along axis, or among all elements: the first of equals, or the first NaN. With skip_nan, a slice of only NaN is an error.")
        .example("tensor_item(tensor_" + name + "(tensor(array(1, 9, 9, 1))), 'int')", result)
        .as(
            a -> {
              Long axis = a.find(AXIS);
              return operation.apply(
                  reduction(a, axis == null ? Axes.DEFAULT : Axes.of(axis), a.get(SKIP_NAN)));
            });
  }

  private static String alongRows(String name) {
    return "tensor_to_string(tensor_" + name + "(tensor(array(array(3, 4), array(6, 8))), 1))";
  }

  private static Reduction reduction(Arguments a, Axes axes, boolean skipNan) {
    Node t = a.get(T);
    return new Reduction(t, axes.orAll(t.shape()), a.get(KEEPDIMS), skipNan);
  }
}
