package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.AXES;
import static io.sparktensor.kernels.functions.Parameters.AXIS;
import static io.sparktensor.kernels.functions.Parameters.KEY;
import static io.sparktensor.kernels.functions.Parameters.LENGTHS;
import static io.sparktensor.kernels.functions.Parameters.SEED;
import static io.sparktensor.kernels.functions.Parameters.SHAPE;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ops.Crops;
import io.sparktensor.kernels.ops.Movement;
import io.sparktensor.kernels.ops.WeakNumber;
import java.util.Arrays;
import java.util.List;

/** Functions that pick or reorder elements. */
final class MovementFunctions {
  private static final Parameter<WeakNumber> P =
      Parameters.number("p", Parameter.Kind.NUMBER, Movement::probability);
  private static final Parameter<long[]> STARTS = Parameters.integers("starts", any -> {});
  private static final Parameter<long[]> ENDS = Parameters.integers("ends", any -> {});
  private static final Parameter<long[]> STEPS =
      Parameters.integers("steps", MovementFunctions::checkSteps).orAbsent();
  private static final Parameter<long[]> NEW_SHAPE =
      Parameters.integers("shape", Movement::openAxis);
  private static final Parameter<long[]> STRIDES = Parameters.integers("strides", any -> {});
  private static final Parameter<Long> OFFSET =
      Parameters.integer("offset", 0, Shape.MAX_ELEMENTS).or(0L);
  private static final Parameter<Long> SHIFT = Parameters.integer("shift", any -> {});
  private static final Parameter<Long> COUNT = Parameters.integer("count", 0, Shape.MAX_ELEMENTS);

  static final List<Declaration> ALL =
      List.of(
          function("tensor_flip", T, AXES)
              .doc("Reverses the order of elements along the given axes.")
              .example("tensor_to_array(tensor_flip(tensor(array(1, 2, 3))))", "[3.0, 2.0, 1.0]")
              .as(a -> Movement.flip(a.get(T), a.axes(AXES))),
          function("tensor_random_flip", T, AXIS, P, KEY, SEED)
              .doc(
                  "Reverses one axis with probability p. The draw depends only on key, seed and axis. Left and right is axis 1 of an HWC image, and -1 of a CHW one.")
              .example(
                  "tensor_to_array(tensor_random_flip(tensor(array(1, 2, 3)), 0, 1.0, 'cat.jpg'), 'int')",
                  "[3, 2, 1]")
              .as(
                  a ->
                      Movement.randomFlip(
                          a.get(T), a.get(AXIS), a.get(P), a.get(KEY), a.get(SEED))),
          function("tensor_roll", T, SHIFT, AXIS)
              .doc(
                  "Moves the elements shift places along an axis. Those that leave one end come back at the other.")
              .example(
                  "tensor_to_array(tensor_roll(tensor(array(1, 2, 3, 4)), 1, 0), 'int')",
                  "[4, 1, 2, 3]")
              .as(a -> Movement.roll(a.get(T), a.get(SHIFT), a.get(AXIS))),
          function("tensor_repeat", T, COUNT, AXIS)
              .doc("Repeats each element count times along an axis, as numpy.repeat does.")
              .example(
                  "tensor_to_array(tensor_repeat(tensor(array(1, 2)), 2, 0), 'int')",
                  "[1, 1, 2, 2]")
              .as(a -> Movement.repeat(a.get(T), a.get(COUNT), a.get(AXIS))),
          function("tensor_broadcast_to", T, SHAPE)
              .doc(
                  "Repeats a tensor along new leading axes, and along its axes of length 1, to fill a shape.")
              .example(
                  "tensor_to_array(tensor_broadcast_to(tensor(array(1, 2)), array(2, 2)), 'int', 2)",
                  "[[1, 2], [1, 2]]")
              .as(a -> Movement.broadcastTo(a.get(T), a.get(SHAPE))),
          function("tensor_center_crop", T, LENGTHS, AXES)
              .doc(
                  "Crops the leading axes, or axes, to the lengths in shape; -1 keeps an axis. The crop starts at floor(margin / 2), where torchvision rounds halves to even. A shorter axis is an error.")
              .example(
                  "tensor_to_array(tensor_center_crop(tensor(array(1, 2, 3, 4, 5)), array(2)), 'int')",
                  "[2, 3]")
              .as(a -> Crops.centerCrop(a.get(T), a.get(LENGTHS), a.axes(AXES))),
          function("tensor_random_crop", T, LENGTHS, KEY, SEED, AXES)
              .doc(
                  "Crops as tensor_center_crop does, from a random start on each axis. The draws depend only on key, seed and the axes as written, so an image and its mask get the same crop.")
              .example(
                  "tensor_random_crop(tensor(sequence(1, 9)), array(4), key => 7).shape", "[4]")
              .as(
                  a ->
                      Crops.randomCrop(
                          a.get(T), a.get(LENGTHS), a.get(KEY), a.get(SEED), a.axes(AXES))),
          function("tensor_slice", T, STARTS, ENDS, AXES, STEPS)
              .doc(
                  "Takes Python's slice start:end:step of each leading axis, or of each of axes. For an open end write a large number, such as 2147483647, or its negative with a negative step.")
              .example(
                  "tensor_to_array(tensor_slice(tensor(sequence(0, 9)), array(1), array(-1), steps => array(3)), 'int')",
                  "[1, 4, 7]")
              .as(
                  a ->
                      Crops.slice(
                          a.get(T), a.get(STARTS), a.get(ENDS), a.axes(AXES), a.find(STEPS))),
          function("tensor_transpose", T, AXES)
              .doc(
                  "Puts the axes in the given order; by default, in reverse. array(2, 0, 1) turns HWC into CHW.")
              .example(
                  "tensor_to_array(tensor_transpose(tensor(array(array(1, 2), array(3, 4)))), 'int', 2)",
                  "[[1, 3], [2, 4]]")
              .as(a -> Movement.transpose(a.get(T), a.axes(AXES))),
          function("tensor_reshape", T, NEW_SHAPE)
              .doc("Gives the same elements another shape. One length may be -1.")
              .example("tensor_reshape(tensor(sequence(1, 6)), array(-1, 2)).shape", "[3, 2]")
              .as(a -> Movement.reshape(a.get(T), a.get(NEW_SHAPE))),
          function("tensor_as_strided", T, SHAPE, STRIDES, OFFSET)
              .doc(
                  "Copies a strided view of the row-major elements. Strides and offset count elements, and strides may be negative. A view that leaves the tensor is an error.")
              .example(
                  "tensor_to_array(tensor_as_strided(tensor(array(1, 2, 3)), array(2, 2), array(1, 1)), 'int', 2)",
                  "[[1, 2], [2, 3]]")
              .as(a -> Movement.asStrided(a.get(T), a.get(SHAPE), a.get(STRIDES), a.get(OFFSET))));

  private MovementFunctions() {}

  private static void checkSteps(long[] steps) {
    if (Arrays.stream(steps).anyMatch(step -> step == 0)) {
      throw new TensorException("steps " + Arrays.toString(steps) + " has a step of 0");
    }
  }
}
