package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.SKIP_NAN;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.functions.Declaration.Trait;
import io.sparktensor.kernels.functions.Implementation.Aggregate;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ops.Axes;
import io.sparktensor.kernels.ops.Extremes;
import io.sparktensor.kernels.ops.Operand;
import io.sparktensor.kernels.ops.Partials;
import io.sparktensor.kernels.ops.Reduction;
import io.sparktensor.kernels.ops.WeakNumber;
import java.util.List;
import java.util.Locale;
import java.util.function.Function;

/**
 * Functions across the rows of a group, and the internal ones that compute their partial results.
 */
final class AggregateFunctions {
  private static final Parameter<Long> DDOF = Parameters.integer("ddof", ddof -> {}).or(0L);
  private static final Parameter<Object> ORDER =
      new Parameter<>("order", Parameter.Kind.ORDER, value -> value);
  private static final Parameter<WeakNumber> PAD_VALUE =
      Parameters.number("pad_value", Parameter.Kind.NUMBER, value -> {}).orAbsent();
  private static final Parameter<Operand> TOTAL = Parameters.operand("total");
  private static final Parameter<Operand> PRESENT = Parameters.operand("present");
  private static final Parameter<Operand> DEVIATIONS = Parameters.operand("deviations");

  static final List<Declaration> ALL =
      List.of(
          statistic(
              Aggregate.SUM,
              "Adds a group's rows, element by element. Integers give int64 or uint64, and wrap.",
              "int64[2] [4, 10]",
              T,
              SKIP_NAN),
          statistic(
              Aggregate.MEAN,
              "Averages a group's rows, element by element. Floats keep their dtype; the rest give float64.",
              "float64[2] [2.0, 5.0]",
              T,
              SKIP_NAN),
          statistic(
              Aggregate.MIN,
              "Gives the least of a group's rows, element by element.",
              "int32[2] [1, 2]",
              T,
              SKIP_NAN),
          statistic(
              Aggregate.MAX,
              "Gives the greatest of a group's rows, element by element.",
              "int32[2] [3, 8]",
              T,
              SKIP_NAN),
          statistic(
              Aggregate.COUNT,
              "Counts, as int64, the rows of a group in which each element is not NaN.",
              "int64[2] [2, 2]",
              T),
          spread(Aggregate.VAR, "variance", "[1.0, 9.0]"),
          spread(Aggregate.STD, "standard deviation", "[1.0, 3.0]"),
          statistic(
              Aggregate.COV,
              "Gives the covariance matrix of a group's rows, which have rank 1, in float64. It divides by the count less ddof, as numpy.cov(rowvar=False) does.",
              "float64[2, 2] [[2.0, 6.0], [6.0, 18.0]]",
              T,
              Parameters.integer("ddof", ddof -> {}).or(1L)),
          function("tensor_stack_agg", T, ORDER, PAD_VALUE)
              .doc(
                  "Stacks a group's rows along a new axis 0, sorted by order. Two rows with equal order are an error. Rows of different lengths need pad_value, which fills each axis at its end.")
              .example(
                  "(SELECT tensor_to_string(tensor_stack_agg(t, day, 0)) FROM VALUES (2, array(3)), (1, array(1, 2)) AS data(day, t))",
                  "int32[2, 2] [[1, 2], [3, 0]]")
              .as(Implementation.Builtin.STACK));

  /** Each folds axis 0 of some rows that were stacked. */
  static final List<Declaration> PARTIALS =
      List.of(
          partial("total", Partials::total),
          partial("wrapped", Partials::wrapped),
          partial("present", Partials::present),
          partial("least", Extremes::min),
          partial("greatest", Extremes::max),
          function("partial_squares", T, SKIP_NAN, TOTAL, PRESENT)
              .with(Trait.INTERNAL)
              .as(a -> Partials.squares(rows(a), a.get(TOTAL).tensor(), a.get(PRESENT).tensor())),
          function("partial_residual", T, SKIP_NAN, TOTAL, PRESENT)
              .with(Trait.INTERNAL)
              .as(a -> Partials.residual(rows(a), a.get(TOTAL).tensor(), a.get(PRESENT).tensor())),
          function("partial_deviations", T, SKIP_NAN, TOTAL)
              .with(Trait.INTERNAL)
              .as(a -> Partials.deviations(rows(a), a.get(TOTAL).tensor())),
          function("partial_products", T, SKIP_NAN, TOTAL, DEVIATIONS)
              .with(Trait.INTERNAL)
              .as(
                  a ->
                      Partials.products(
                          rows(a), a.get(TOTAL).tensor(), a.get(DEVIATIONS).tensor())));

  private AggregateFunctions() {}

  private static Declaration spread(Aggregate kind, String what, String result) {
    return statistic(
        kind,
        "Gives the "
            + what
            + " of a group's rows, element by element, dividing by the count less ddof, in the dtype of tensor_mean_agg.",
        "float64[2] " + result,
        T,
        DDOF,
        SKIP_NAN);
  }

  private static Declaration statistic(
      Aggregate kind, String doc, String result, Parameter<?>... parameters) {
    String name = "tensor_" + kind.name().toLowerCase(Locale.ROOT) + "_agg";
    return function(name, parameters)
        .doc(doc)
        .example(
            "(SELECT tensor_to_string("
                + name
                + "(t)) FROM VALUES (array(1, 2)), (array(3, 8)) AS data(t))",
            result)
        .as(kind);
  }

  private static Declaration partial(String name, Function<Reduction, Node> operation) {
    return function("partial_" + name, T, SKIP_NAN)
        .with(Trait.INTERNAL)
        .as(a -> operation.apply(rows(a)));
  }

  private static Reduction rows(Arguments a) {
    Node t = a.get(T);
    return new Reduction(t, Axes.of(0).orAll(t.shape()), true, a.get(SKIP_NAN));
  }
}
