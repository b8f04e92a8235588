package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.IMAGE_AXES;
import static io.sparktensor.kernels.functions.Parameters.KEY;
import static io.sparktensor.kernels.functions.Parameters.SEED;
import static io.sparktensor.kernels.functions.Parameters.T;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ops.Interpolation;
import io.sparktensor.kernels.ops.RandomBox;
import io.sparktensor.kernels.ops.Resizes;
import java.util.Arrays;
import java.util.List;

/** Functions that interpolate. */
final class ResizeFunctions {
  private static final Parameter<long[]> SIZE =
      Parameters.integers("size", ResizeFunctions::checkSize);
  private static final Parameter<long[]> CROP_SIZE =
      Parameters.integers("size", ResizeFunctions::checkCropSize);
  private static final Parameter<Interpolation> METHOD =
      Parameters.choice("method", Interpolation.class).or("bilinear");
  private static final Parameter<Boolean> ANTIALIAS = Parameters.flag("antialias", true);
  private static final Parameter<Parameters.Reals> SCALE = bounds("scale", true, 0.08, 1.0);
  private static final Parameter<Parameters.Reals> RATIO = bounds("ratio", false, 0.75, 4.0 / 3);

  static final List<Declaration> ALL =
      List.of(
          function("tensor_resize", T, SIZE, METHOD, IMAGE_AXES, ANTIALIAS)
              .doc(
                  "Resizes axes to the lengths in size, as PyTorch's interpolate does. One number is the shorter side, and the longer one is scaled and rounded down. The method is 'bilinear', 'bicubic' or 'nearest' (PyTorch's 'nearest-exact', which never antialiases and is the only one for bool). The dtype stays: integers are rounded and saturate, uint8 after each axis.")
              .example(
                  "tensor_to_array(tensor_resize(tensor(array(0.0, 4.0)), 4, axes => 0))",
                  "[0.0, 1.0, 3.0, 4.0]")
              .as(
                  a ->
                      Resizes.resize(
                          a.get(T),
                          a.get(SIZE),
                          a.get(METHOD),
                          a.get(IMAGE_AXES),
                          a.get(ANTIALIAS))),
          function(
                  "tensor_random_resized_crop",
                  T,
                  CROP_SIZE,
                  KEY,
                  SEED,
                  SCALE,
                  RATIO,
                  METHOD,
                  IMAGE_AXES)
              .doc(
                  "Crops a random box and resizes it with antialiasing, as torchvision's RandomResizedCrop does. One number for size is a square. The box's share of the area lies within scale, and its width over its height within ratio. It depends only on these, key, seed and the image's height and width, so an image and its mask get the same box; give the mask the method 'nearest'.")
              .example(
                  "tensor_random_resized_crop(tensor_reshape(tensor(sequence(1, 90)), array(5, 6, 3)), 4, 'cat.jpg').shape",
                  "[4, 4, 3]")
              .as(
                  a ->
                      Resizes.randomResizedCrop(
                          a.get(T),
                          a.get(CROP_SIZE),
                          new RandomBox(
                              a.get(KEY), a.get(SEED), range(a.get(SCALE)), range(a.get(RATIO))),
                          a.get(METHOD),
                          a.get(IMAGE_AXES))));

  private ResizeFunctions() {}

  private static void checkSize(long[] size) {
    if (size.length == 0 || Arrays.stream(size).anyMatch(length -> length < 1)) {
      throw new TensorException(
          "size is %s; give one length, or one for each axis, of at least 1"
              .formatted(Arrays.toString(size)));
    }
    Shape.ofLongs(size);
  }

  private static void checkCropSize(long[] size) {
    checkSize(size);
    if (size.length > 2) {
      throw new TensorException(
          "size is %s; give one length, or a height and a width".formatted(Arrays.toString(size)));
    }
  }

  private static Parameter<Parameters.Reals> bounds(
      String name, boolean fromZero, double low, double high) {
    return Parameters.reals(
            name,
            bounds -> {
              boolean valid =
                  bounds.length == 2
                      && (fromZero ? bounds[0] >= 0 : bounds[0] > 0)
                      && bounds[0] <= bounds[1]
                      && bounds[1] > 0
                      && Double.isFinite(bounds[1]);
              if (!valid) {
                throw new TensorException(
                    "%s is %s; give two positive, finite numbers, the lower first"
                        .formatted(name, Arrays.toString(bounds)));
              }
            })
        .or(List.of(low, high));
  }

  private static RandomBox.Interval range(Parameters.Reals bounds) {
    return new RandomBox.Interval(bounds.values()[0], bounds.values()[1]);
  }
}
