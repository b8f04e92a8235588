package io.sparktensor.gpu.runtime;

import static io.sparktensor.gpu.testing.Runs.T;
import static io.sparktensor.kernels.DType.FLOAT16;
import static io.sparktensor.kernels.DType.FLOAT32;
import static io.sparktensor.kernels.DType.FLOAT64;
import static io.sparktensor.kernels.DType.INT16;
import static io.sparktensor.kernels.DType.INT32;
import static io.sparktensor.kernels.DType.INT64;
import static io.sparktensor.kernels.DType.INT8;
import static io.sparktensor.kernels.DType.UINT8;
import static io.sparktensor.kernels.Expr.call;

import io.sparktensor.gpu.testing.Cell;
import io.sparktensor.gpu.testing.Runs;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.plan.Formula;
import io.sparktensor.kernels.plan.Target;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;

/**
 * Formulas over a ragged batch, with sizes just off the tiles, groups and thresholds of the
 * schedules. The first row also gets a program with its sizes as constants.
 */
record KernelCase(String name, List<Formula> formulas, List<Cell> rows, Set<Target> targets) {
  static List<KernelCase> all() {
    return Stream.of(moves(), folds(), lanes(), filters(), products(), onTensorCores())
        .flatMap(List::stream)
        .toList();
  }

  private static List<KernelCase> moves() {
    Expr padded = call("tensor_pad", T, 2, "reflect", 0, List.of(0, 1));
    Expr cropped = call("tensor_random_crop", padded, List.of(4, 4), 7, 0, List.of(0, 1));
    Expr flipped = call("tensor_random_flip", cropped, 1, 0.5, 7);
    Expr normalized = call("tensor_normalize", flipped, List.of(1, 2, 3), List.of(2, 4, 8));
    return List.of(
        of("elements", FLOAT16, "4x3 0x3 1x1 5x1 13x79", call("tensor_neg", T)),
        of(
            "quotients and bits",
            INT64,
            "17",
            call("tensor_mod", 7, T),
            call("tensor_floor_div", Long.MIN_VALUE, T),
            call("tensor_left_shift", T, T),
            call("tensor_bitwise_count", T)),
        of(
            "logarithms and noise",
            FLOAT32,
            "17",
            call("tensor_log10", call("tensor_hypot", T, 1)),
            call("tensor_mul", T, call("tensor_randn", 17, 1))),
        of(
            "colours",
            UINT8,
            "3x5x3 1x1x1",
            call("tensor_random_color_jitter", T, 7, 0, 0.8, 0.8, 0.8, 0.2),
            call("tensor_grayscale", T)),
        of("bytes in fours", UINT8, "3x4 1x3 1x5", call("tensor_flip", T), call("tensor_abs", T)),
        of(
            "pads",
            INT16,
            "3x2 1x1 2x7",
            call("tensor_pad", T, 4, "wrap"),
            call("tensor_pad", T, 3, "symmetric"),
            call("tensor_pad", T, 1, "edge")),
        of("pads of nothing", INT32, "0x3 2x0 2x3 7x9", call("tensor_pad_to", T, List.of(7, 9))),
        of(
            "augmentation",
            UINT8,
            "5x6x3 3x3x3",
            call("tensor_transpose", normalized, List.of(2, 0, 1))),
        of(
            "views",
            INT64,
            "5x3 3x4",
            call("tensor_concat", List.of(T, call("tensor_slice", T, List.of(0), List.of(0)), T)),
            call("tensor_windows", T, 3, 2, 0),
            call("tensor_as_strided", T, List.of(3, 2), List.of(4, 1), 2)),
        of(
            "neighbours",
            UINT8,
            "2x9 3x2",
            call("tensor_roll", T, -4, 1),
            call("tensor_repeat", T, 3, 0),
            call("tensor_broadcast_to", call("tensor_max", T), List.of(2, 3)),
            call("tensor_stack", List.of(T, T), 1),
            call("tensor_diff", T, 2),
            call("tensor_gradient", T, 1),
            call("tensor_unpackbits", call("tensor_packbits", T)),
            call("tensor_take_along_axis", T, List.of(List.of(-1, 0, 1)), 1)),
        of("transposes", INT16, "17x33 33x16 15x17", call("tensor_transpose", T)),
        of("inner transposes", FLOAT64, "16x2x17", call("tensor_transpose", T)),
        of(
            "resizes",
            UINT8,
            "7x5x3 1x1x3 2x9x3",
            call("tensor_resize", T, List.of(3, 4)),
            call("tensor_resize", T, List.of(5, 2), "nearest")),
        of(
            "resized crops",
            FLOAT32,
            "9x7 1x2 3x11",
            call("tensor_random_resized_crop", T, 5, 3).with("method", "bicubic")),
        new KernelCase(
            "indices out of range",
            List.of(new Formula.Try(Runs.formula(call("tensor_take", List.of(10, 20, 30), T)))),
            List.of(
                Cell.vector(INT64, 2, -3),
                Cell.vector(INT64, 3),
                Cell.vector(INT64),
                Cell.vector(INT64, -4, 1e15, -1e15)),
            Set.of(Target.OPENCL_GPU, Target.OPENCL_CPU)));
  }

  private static List<KernelCase> folds() {
    Expr sum = call("tensor_sum", T, 1);
    return List.of(
        of("short folds", FLOAT32, "3x5x1 2x0x3 0x4x2 2x7x3 1x3x257 2x32x1", sum),
        of("softmax", FLOAT32, "3x33 2x5", call("tensor_softmax", T)),
        of("channels", UINT8, "5x7x3 1x1x3", call("tensor_var", T, List.of(0, 1))),
        of("folds across", INT16, "2x17x241", sum).on(Target.OPENCL_CPU),
        of("folds in eights", FLOAT32, "2x39 33x33", call("tensor_argmax", T, 1)),
        of("folds in warps", FLOAT64, "1x513 2x515", call("tensor_var", T, 1)).onGpu(),
        of("folds in groups", INT16, "1x4097", sum).onGpu(),
        of("two passes across", FLOAT32, "1x513x3 1x641x2", call("tensor_var", T, 1)).onGpu(),
        of("two passes along", UINT8, "1x65537", call("tensor_max", T, 1)).onGpu(),
        of("many short folds", UINT8, "16385x1", call("tensor_max", T, 1)).onGpu());
  }

  private static List<KernelCase> lanes() {
    return List.of(
        of("short scans", FLOAT32, "7x3 1x1 0x2 2x257", call("tensor_cumsum", T, 0)),
        of("long scans", INT16, "1025x1", call("tensor_cumsum", T, 0)).onGpu(),
        of("heaps", INT16, "7x3 1x1 0x2 128x1", top(5)),
        of("rounds", FLOAT32, "129x2 257x1", top(2)).onGpu(),
        of("one tile", INT16, "129x1 259x1", top(33)).onGpu(),
        of("selected tops", INT8, "2049x1", top(33)).onGpu(),
        of("merges", INT8, "2049x1", top(600)).onGpu(),
        of("scans in passes", INT16, "8193x1", call("tensor_cumsum", T, 0)).onGpu(),
        of("long selections", INT8, "1025x1", call("tensor_quantile", T, 0.5, 0)).onGpu(),
        of(
            "quantiles",
            FLOAT32,
            "9x2 1x1 21x1 65x1 25x2",
            call("tensor_quantile", T, List.of(0, 0.5, 1), 0)),
        of("blocks of lanes", INT16, "25x33", call("tensor_median", T, 0)).on(Target.OPENCL_CPU),
        of("whole sorts", FLOAT64, "129x2 3x1", call("tensor_sort", T, 0)),
        of("medians", INT16, "4x2 1x1 3x0", call("tensor_median", T, 0, true)),
        of("bisection", INT16, "5 0 1 8", call("tensor_searchsorted", T, T)),
        of("weighted bins", INT16, "17 0 1 257", call("tensor_bincount", T, 5, T)),
        of("weighted bins in passes", INT8, "4097", call("tensor_bincount", T, 5, T)).onGpu(),
        of("histograms", INT16, "257 0 1 30 16390", call("tensor_bincount", T, 5)));
  }

  private static List<KernelCase> filters() {
    Expr spectrum = call("tensor_rfft", T);
    return List.of(
        of(
            "correlations",
            INT16,
            "3x4 1x1 0x2",
            call("tensor_correlate", T, matrix(2, 5), "wrap"),
            call("tensor_correlate", T, matrix(3, 2), "constant")),
        of(
            "blurs",
            FLOAT64,
            "4x3x3 1x2x1",
            call("tensor_gaussian_blur", call("tensor_abs", T), 0.8)),
        of(
            "warps",
            UINT8,
            "4x5x3 1x1x1 0x2x3",
            call("tensor_rotate", T, 33),
            call(
                "tensor_affine",
                T,
                List.of(List.of(1e30, 0.5, -1.0), List.of(0.25, -1.0, 3.0)),
                List.of(3, 4),
                "nearest")),
        of("spectra", FLOAT32, "3x40 2x1 0x4 1x21", spectrum),
        of("spectra by convolution", FLOAT32, "2x11 1x22", call("tensor_irfft", spectrum)),
        of("spectra in two factors", FLOAT64, "2100", spectrum).onGpu(),
        of("spectrograms", INT16, "2x7 1x5", call("tensor_spectrogram", T, 8, 3)));
  }

  private static List<KernelCase> products() {
    Expr gram = call("tensor_matmul", T, call("tensor_transpose", T));
    return List.of(
        of("narrow products", FLOAT32, "3x5 1x1 2x0 11x2", gram),
        of("tiles of one row", INT32, "17x3", gram),
        of("tiles down and across", FLOAT32, "65x1", gram).onGpu(),
        of(
            "tiles of many rows",
            FLOAT32,
            "2x17 0x17 1x17",
            call("tensor_matmul", T, matrix(17, 17))),
        of("a constant on the left", FLOAT32, "3x2 3x1", call("tensor_matmul", matrix(65, 3), T)),
        of("large tiles", FLOAT32, "1x2", call("tensor_matmul", T, matrix(2, 257))));
  }

  private static List<Formula> top(long k) {
    return Runs.top(new Formula.TensorInput(0), k, 0);
  }

  private static List<KernelCase> onTensorCores() {
    Expr halves = call("tensor", matrix(33, 17), "float16");
    Expr floats = call("tensor", matrix(32, 513), "float32");
    return Stream.of(
            of("halves of many rows", FLOAT16, "2x33 1x33", call("tensor_matmul", T, halves)),
            of(
                "halves of one row",
                FLOAT16,
                "65x32",
                call("tensor_matmul", T, call("tensor_transpose", T))),
            of(
                "a shortlist",
                FLOAT32,
                "32",
                Runs.top(Runs.formula(call("tensor_matmul", T, floats)), 3, 0)))
        .map(each -> each.on(Target.OPENCL_TENSOR_GPU))
        .toList();
  }

  static KernelCase of(String name, DType dtype, String shapes, Expr... exprs) {
    return of(name, dtype, shapes, Stream.of(exprs).map(Runs::formula).toList());
  }

  /** Small whole numbers make every order of adding exact. */
  private static KernelCase of(String name, DType dtype, String shapes, List<Formula> formulas) {
    Random random = new Random(1);
    int least = dtype == UINT8 ? 0 : -8;
    List<Cell> rows =
        Stream.of(shapes.split(" "))
            .map(shape -> Stream.of(shape.split("x")).mapToInt(Integer::parseInt).toArray())
            .map(lengths -> Cell.of(dtype, Shape.of(lengths), i -> least + random.nextInt(17)))
            .toList();
    return new KernelCase(name, formulas, rows, Set.of(Target.OPENCL_GPU, Target.OPENCL_CPU));
  }

  /** For sizes that would give a CPU no other code. */
  private KernelCase onGpu() {
    return on(Target.OPENCL_GPU);
  }

  private KernelCase on(Target target) {
    return new KernelCase(name, formulas, rows, Set.of(target));
  }

  private static List<List<Integer>> matrix(int lines, int columns) {
    Random random = new Random(2);
    return Stream.generate(() -> random.ints(columns, -8, 9).boxed().toList())
        .limit(lines)
        .toList();
  }
}
