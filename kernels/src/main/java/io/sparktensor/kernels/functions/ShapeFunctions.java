package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.AXES;
import static io.sparktensor.kernels.functions.Parameters.FIRST_AXIS;
import static io.sparktensor.kernels.functions.Parameters.LAST_AXIS;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.functions.Declaration.Result;
import io.sparktensor.kernels.functions.Declaration.Trait;
import io.sparktensor.kernels.ir.Node;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ops.Axes;
import io.sparktensor.kernels.ops.Casts;
import io.sparktensor.kernels.ops.Concatenation;
import io.sparktensor.kernels.ops.Operand;
import io.sparktensor.kernels.ops.PackedBits;
import io.sparktensor.kernels.ops.Reshapes;
import io.sparktensor.kernels.ops.Splits;
import io.sparktensor.kernels.ops.WeakNumber;
import java.util.Arrays;
import java.util.List;
import java.util.function.LongPredicate;

/** Functions that add and remove axes, join tensors and cut them up. */
final class ShapeFunctions {
  private static final Parameter<long[]> NEW_AXES =
      Parameters.integers("axes", axes -> Axes.of(axes));
  private static final Parameter<List<Node>> TENSORS =
      new Parameter<>("tensors", Parameter.Kind.TENSORS, ShapeFunctions::tensors);
  private static final Parameter<long[]> SIZE = atLeast("size", 0);
  private static final Parameter<long[]> STEP = atLeast("step", 1).or(1L);
  private static final Parameter<long[]> TILE = positiveOrKept("shape");
  private static final Parameter<long[]> TILE_STEP = positiveOrKept("step").orAbsent();
  private static final Parameter<WeakNumber> PAD_VALUE =
      Parameters.number("pad_value", Parameter.Kind.NUMBER, any -> {}).orAbsent();

  static final List<Declaration> ALL =
      List.of(
          function("tensor_squeeze", T, AXES)
              .doc("Removes the given axes, which must have length 1; by default, all of length 1.")
              .example("tensor_squeeze(tensor(array(array(1, 2, 3)))).shape", "[3]")
              .as(a -> Reshapes.squeeze(a.get(T), a.axes(AXES))),
          function("tensor_unsqueeze", T, NEW_AXES)
              .doc(
                  "Inserts axes of length 1, as numpy.expand_dims does: axes are their places in the result.")
              .example("tensor_unsqueeze(tensor(array(1, 2, 3)), array(0, -1)).shape", "[1, 3, 1]")
              .as(a -> Reshapes.unsqueeze(a.get(T), a.get(NEW_AXES))),
          function("tensor_concat", TENSORS, FIRST_AXIS)
              .doc(
                  "Joins an array of tensors along an axis that they all have, as numpy.concatenate does. A NULL among them gives NULL. A written array(a, b, ...) of up to "
                      + Concatenation.MAX_FUSED
                      + " tensors fuses with the calls around it; any other array is joined on the host.")
              .example(
                  "tensor_to_array(tensor_concat(array(tensor(array(1, 2)), tensor(array(3)))), 'int')",
                  "[1, 2, 3]")
              .as(a -> Concatenation.concat(a.get(TENSORS), a.get(FIRST_AXIS))),
          function("tensor_stack", TENSORS, FIRST_AXIS)
              .with(Trait.STACKS)
              .doc(
                  "Joins an array of tensors of one shape along a new axis, as numpy.stack does. It takes the same arrays as tensor_concat. To stack the rows of a group, use tensor_stack_agg.")
              .example(
                  "tensor_to_array(tensor_stack(array(tensor(array(1, 2)), tensor(array(3, 4))), -1), 'int', 2)",
                  "[[1, 3], [2, 4]]")
              .as(a -> Concatenation.stack(a.get(TENSORS), a.get(FIRST_AXIS))),
          function("tensor_packbits", T, LAST_AXIS)
              .doc(
                  "Packs each eight bools or integers along an axis into a uint8, the first in the highest bit. An element that is not zero sets its bit, and zeros fill the last byte.")
              .example(
                  "tensor_to_string(tensor_packbits(tensor(array(1, 0, 0, 0, 0, 0, 1, 1, 1))))",
                  "uint8[2] [131, 128]")
              .as(a -> PackedBits.pack(a.get(T), a.get(LAST_AXIS))),
          function("tensor_unpackbits", T, LAST_AXIS)
              .doc(
                  "Unpacks each uint8 into eight along an axis, which are 0 or 1, the highest bit first.")
              .example(
                  "tensor_to_array(tensor_unpackbits(tensor(array(131), 'uint8')), 'int')",
                  "[1, 0, 0, 0, 0, 0, 1, 1]")
              .as(a -> PackedBits.unpack(a.get(T), a.get(LAST_AXIS))),
          function("tensor_windows", T, SIZE, STEP, AXES)
              .doc(
                  "Slides a window over the leading axes, or axes, as NumPy's sliding_window_view does, and keeps every step-th. size has an entry for each of those axes, so one integer slides one axis; step has one for each, or one for all. The window's own axes go last.")
              .example(
                  "tensor_to_array(tensor_windows(tensor(sequence(1, 5)), 3, 2), 'int', 2)",
                  "[[1, 2, 3], [3, 4, 5]]")
              .as(a -> Splits.windows(a.get(T), a.get(SIZE), a.get(STEP), a.axes(AXES))),
          function("tensor_unstack", T, FIRST_AXIS)
              .giving(Result.UNSTACKED)
              .doc(
                  "Gives the entries along an axis as a SQL array of tensors without that axis, for explode.")
              .example(
                  "tensor_to_array(tensor_unstack(tensor(array(array(1, 2), array(3, 4))), 1)[0], 'int')",
                  "[1, 3]")
              .as(a -> Splits.unstack(a.get(T), a.get(FIRST_AXIS))),
          function("tensor_tiles", T, TILE, TILE_STEP, PAD_VALUE)
              .giving(Result.TILES)
              .with(Trait.EXPANDS)
              .doc(
                  "Cuts the leading axes into tiles, as a SQL array of struct(origin, tile) for explode or inline; -1 in shape keeps an axis. An origin has an entry for each of shape. Origins go in row-major order from 0 by step, which is shape by default, until a tile reaches the end. Tiles at the edge are smaller, unless there is a pad_value to fill them with.")
              .example("tensor_tiles(tensor(sequence(1, 5)), array(2)).origin", "[[0], [2], [4]]")
              .asParts(
                  a -> Splits.tiles(a.get(T), a.get(TILE), a.find(TILE_STEP), a.find(PAD_VALUE))),
          function("tensor_nonzero", T)
              .giving(Result.INDICES)
              .doc(
                  "Gives the coordinates of the elements that are not zero, in row-major order, as numpy.argwhere does: a SQL array of arrays, for explode.")
              .example(
                  "tensor_nonzero(tensor(array(array(0, 7), array(8, 0))))", "[[0, 1], [1, 0]]")
              .as(a -> Casts.cast(a.get(T), DType.BOOL)));

  private ShapeFunctions() {}

  private static List<Node> tensors(Object value) {
    if (!(value instanceof List<?> operands)) {
      throw new TensorException("tensors must be a list of tensors");
    }
    return operands.stream().map(operand -> ((Operand) operand).tensor()).toList();
  }

  private static Parameter<long[]> atLeast(String name, long least) {
    return each(name, entry -> entry >= least, least + " or more");
  }

  private static Parameter<long[]> positiveOrKept(String name) {
    return each(
        name,
        entry -> entry == -1 || (entry >= 1 && entry <= Shape.MAX_ELEMENTS),
        "1 to " + Shape.MAX_ELEMENTS + ", or -1 to keep an axis");
  }

  private static Parameter<long[]> each(String name, LongPredicate allowed, String advice) {
    return Parameters.integers(
        name,
        entries -> {
          if (!Arrays.stream(entries).allMatch(allowed)) {
            throw new TensorException(
                "%s is %s; use %s".formatted(name, Arrays.toString(entries), advice));
          }
        });
  }
}
