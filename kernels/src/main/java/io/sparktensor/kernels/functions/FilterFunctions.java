package io.sparktensor.kernels.functions;

import static io.sparktensor.kernels.functions.Declaration.function;
import static io.sparktensor.kernels.functions.Parameters.AXES;
import static io.sparktensor.kernels.functions.Parameters.IMAGE_AXES;
import static io.sparktensor.kernels.functions.Parameters.T;
import static io.sparktensor.kernels.functions.Parameters.VALUE;

import io.sparktensor.kernels.TensorException;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ops.Filters;
import io.sparktensor.kernels.ops.Operand;
import io.sparktensor.kernels.ops.Pads;
import io.sparktensor.kernels.ops.Warps;
import io.sparktensor.kernels.ops.WeakNumber;
import java.util.Arrays;
import java.util.List;

/** Functions that mix neighbouring elements. */
final class FilterFunctions {
  private static final Parameter<Operand> KERNEL = Parameters.operand("kernel");
  private static final Parameter<Filters.Border> BORDER =
      Parameters.choice("mode", Filters.Border.class).or("symmetric");
  private static final Parameter<Pads.Mode> MODE =
      Parameters.choice("mode", Pads.Mode.class).or("symmetric");
  private static final Parameter<Parameters.Reals> SIGMA =
      Parameters.reals("sigma", FilterFunctions::checkSigma);
  private static final Parameter<Operand> MATRIX = Parameters.operand("matrix");
  private static final Parameter<long[]> SIZE =
      Parameters.integers("size", FilterFunctions::checkSize).orAbsent();
  private static final Parameter<Warps.Method> METHOD =
      Parameters.choice("method", Warps.Method.class).or("bilinear");
  private static final Parameter<WeakNumber> DEGREES =
      Parameters.number("degrees", Parameter.Kind.NUMBER, degrees -> {});

  static final List<Declaration> ALL =
      List.of(
          function("tensor_correlate", T, KERNEL, BORDER, VALUE, AXES)
              .doc(
                  "Slides a kernel over the leading axes, or over axes, as scipy.ndimage.correlate does. The kernel's centre is at size // 2, and a weight of 0 does not count, even on NaN. The mode has tensor_pad's names, so SciPy's 'reflect' is 'symmetric' here; 'valid' keeps only the positions where the kernel fits. Floats keep their dtype, and integers give float32.")
              .example(
                  "tensor_to_array(tensor_correlate(tensor(array(1, 4, 9, 16)), array(-1, 1), 'valid'))",
                  "[3.0, 5.0, 7.0]")
              .as(
                  a ->
                      Filters.correlate(
                          a.get(T),
                          a.get(KERNEL).tensor(),
                          a.get(BORDER),
                          a.get(VALUE),
                          a.axes(AXES))),
          function("tensor_gaussian_blur", T, SIGMA, IMAGE_AXES, MODE)
              .doc(
                  "Blurs as scipy.ndimage.gaussian_filter does, with a radius of int(4 * sigma + 0.5). sigma is one number, or one for each of axes. The mode has tensor_pad's names. The dtype stays, and integers are rounded once, at the end.")
              .example(
                  "tensor_to_array(tensor_gaussian_blur(tensor(array(0, 0, 100, 0, 0)), 1, axes => 0), 'int')",
                  "[6, 24, 40, 24, 6]")
              .as(
                  a ->
                      Filters.gaussianBlur(
                          a.get(T), a.get(SIGMA).values(), a.get(IMAGE_AXES), a.get(MODE))),
          function("tensor_affine", T, MATRIX, SIZE, METHOD, VALUE)
              .doc(
                  "Samples axes 0 and 1, as scipy.ndimage.affine_transform does in mode 'grid-constant'. The 2x3 matrix maps an output's (row, column, 1) to the input's (row, column). size is the output's height and width, by default the input's. The method is 'bilinear' or 'nearest'. Outside the input lies value. The dtype stays, and integers are rounded; past 2^53 only 'nearest' keeps them exact.")
              .example(
                  "tensor_to_array(tensor_affine(tensor(array(array(10, 20, 30))), array(array(1, 0, 0), array(0, 1, 0.5))), 'int')",
                  "[15, 25, 15]")
              .as(
                  a ->
                      Warps.affine(
                          a.get(T),
                          a.get(MATRIX).tensor(),
                          a.find(SIZE),
                          a.get(METHOD),
                          a.get(VALUE))),
          function("tensor_rotate", T, DEGREES, METHOD, VALUE)
              .doc(
                  "Turns axes 0 and 1 anticlockwise about their centre, and keeps the size. It samples as tensor_affine does.")
              .example(
                  "tensor_to_array(tensor_rotate(tensor(array(array(1, 2), array(3, 4))), 90), 'int', 2)",
                  "[[2, 4], [1, 3]]")
              .as(a -> Warps.rotate(a.get(T), a.get(DEGREES), a.get(METHOD), a.get(VALUE))));

  private FilterFunctions() {}

  private static void checkSigma(double[] sigmas) {
    if (!Arrays.stream(sigmas).allMatch(sigma -> sigma >= 0 && sigma <= Filters.MAX_SIGMA)) {
      throw new TensorException(
          "sigma is %s; use 0 to %s"
              .formatted(
                  sigmas.length == 1 ? Double.toString(sigmas[0]) : Arrays.toString(sigmas),
                  (long) Filters.MAX_SIGMA));
    }
  }

  private static void checkSize(long[] size) {
    if (size.length != 2) {
      throw new TensorException(
          "size is %s; give a height and a width".formatted(Arrays.toString(size)));
    }
    Shape.ofLongs(size);
  }
}
