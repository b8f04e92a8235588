package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.AXES;
import static io.sparktensor.kernels.functions.Parameters.AXIS;
import static io.sparktensor.kernels.functions.Parameters.LENGTHS;
import static io.sparktensor.kernels.functions.Parameters.T;
import static io.sparktensor.kernels.functions.Parameters.VALUE;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ops.Pads;
import java.util.ArrayList;
import java.util.List;

/** Functions that lengthen axes. */
final class PaddingFunctions {
  private static final Parameter<Pads.Widths> WIDTHS =
      new Parameter<>("widths", Parameter.Kind.PAIRS, PaddingFunctions::widths);
  private static final Parameter<Pads.Mode> MODE =
      Parameters.choice("mode", Pads.Mode.class).or("constant");
  private static final Parameter<Pads.Longer> LONGER =
      Parameters.choice("longer", Pads.Longer.class).or("error");
  private static final Parameter<Long> MULTIPLE =
      Parameters.integer("multiple", 1, Shape.MAX_ELEMENTS);

  static final List<Declaration> ALL =
      List.of(
          function("tensor_pad", T, WIDTHS, MODE, VALUE, AXES)
              .doc(
                  "Pads as numpy.pad does, in mode 'constant', 'edge', 'reflect', 'symmetric' or 'wrap'. widths is one integer for every axis, or (before, after) pairs for the leading axes or for axes: one pair pads one axis.")
              .example(
                  "tensor_to_array(tensor_pad(tensor(array(1, 2, 3)), array(array(2, 1)), 'reflect'), 'int')",
                  "[3, 2, 1, 2, 3, 2]")
              .as(a -> Pads.pad(a.get(T), a.get(WIDTHS), a.get(MODE), a.get(VALUE), a.axes(AXES))),
          function("tensor_pad_to", T, LENGTHS, VALUE, LONGER)
              .doc(
                  "Pads the leading axes at their ends to the lengths in shape; -1 keeps an axis. A longer axis is an error, unless longer is 'trim' or 'keep'. So is a value that the dtype cannot hold.")
              .example(
                  "tensor_to_array(tensor_pad_to(tensor(array(1, 2)), array(4), -1), 'int')",
                  "[1, 2, -1, -1]")
              .as(a -> Pads.padTo(a.get(T), a.get(LENGTHS), a.get(VALUE), a.get(LONGER))),
          function("tensor_pad_to_multiple", T, AXIS, MULTIPLE, VALUE)
              .doc("Pads one axis at its end until its length is a multiple of multiple.")
              .example(
                  "tensor_to_array(tensor_pad_to_multiple(tensor(array(1, 2, 3)), 0, 2), 'int')",
                  "[1, 2, 3, 0]")
              .as(a -> Pads.padToMultiple(a.get(T), a.get(AXIS), a.get(MULTIPLE), a.get(VALUE))));

  private PaddingFunctions() {}

  private static Pads.Widths widths(Object value) {
    if (value instanceof Long width) {
      return new Pads.Widths(List.of(new Pads.Pair(width, width)), true);
    }
    List<Pads.Pair> pairs = new ArrayList<>();
    for (Object entry : value instanceof List<?> list ? list : List.of(value)) {
      if (!(entry instanceof List<?> pair
          && pair.size() == 2
          && pair.get(0) instanceof Long before
          && pair.get(1) instanceof Long after)) {
        throw new TensorException(
            "widths holds "
                + entry
                + " where a (before, after) pair should be; write array(array(1, 2)) for one axis");
      }
      pairs.add(new Pads.Pair(before, after));
    }
    return new Pads.Widths(pairs, false);
  }
}
