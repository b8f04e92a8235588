package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.LAST_AXIS;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.ops.Lookups;
import io.sparktensor.kernels.ops.Operand;
import io.sparktensor.kernels.ops.Sorts;
import java.util.List;

/** Functions that order elements. */
final class SortFunctions {
  private static final Parameter<Operand> SORTED = Parameters.operand("sorted");
  private static final Parameter<Operand> VALUES = Parameters.operand("values");
  private static final Parameter<Lookups.Side> SIDE =
      Parameters.choice("side", Lookups.Side.class).or("left");

  static final List<Declaration> ALL =
      List.of(
          function("tensor_sort", T, LAST_AXIS)
              .doc(
                  "Sorts along an axis, from the least element. Equal elements keep their order, and NaN goes last.")
              .example(
                  "tensor_to_string(tensor_sort(tensor(array(3, 1, 2))))", "int32[3] [1, 2, 3]")
              .as(a -> Sorts.sort(a.get(T), a.get(LAST_AXIS))),
          function("tensor_argsort", T, LAST_AXIS)
              .doc("Gives the int64 indices that put an axis in the order of tensor_sort.")
              .example(
                  "tensor_to_string(tensor_argsort(tensor(array(3, 1, 2))))", "int64[3] [1, 2, 0]")
              .as(a -> Sorts.argsort(a.get(T), a.get(LAST_AXIS))),
          function("tensor_searchsorted", SORTED, VALUES, SIDE)
              .doc(
                  "Gives the int64 index at which each of values would be inserted into a vector that is in the order of tensor_sort: before its equals, or after them if side is 'right'. As in NumPy, the order is not checked, and a plain number is not rounded to the other side's dtype.")
              .example(
                  "tensor_to_string(tensor_searchsorted(array(10, 20, 30), tensor(array(5, 20, 25))))",
                  "int64[3] [0, 1, 2]")
              .as(
                  a ->
                      Lookups.searchSorted(
                          a.get(SORTED).tensor(), a.get(VALUES).tensor(), a.get(SIDE))));

  private SortFunctions() {}
}
