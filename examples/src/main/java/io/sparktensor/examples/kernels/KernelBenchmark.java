package io.sparktensor.examples.kernels;

import static io.sparktensor.kernels.Expr.call;

import io.sparktensor.gpu.batch.Batch;
import io.sparktensor.gpu.batch.NumberColumn;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.batch.TensorColumnBuilder;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.runtime.Evaluator;
import io.sparktensor.gpu.runtime.Metric;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.gpu.runtime.Options;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.ir.Shape;
import io.sparktensor.kernels.ir.TensorType;
import io.sparktensor.kernels.plan.ExprResolver;
import io.sparktensor.kernels.plan.Formula;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.concurrent.atomic.AtomicLong;

/**
 * Times kernels by the device's clock, without their transfers: {@code KernelBenchmark DEVICE
 * CASE...}. A case is {@code operation:axes:rows:shape}, such as {@code sum:1,2:1024:3,224,224}.
 * Each gets a line of JSON with its position, the median time, and the bytes read and written.
 */
public final class KernelBenchmark {
  private static final int RUNS = 5;
  private static final Expr TENSOR = Expr.column("tensor");
  private static final Expr KEY = Expr.column("key");

  /** A long query's recurring shape gets a program of its own; here it does so at once. */
  private static final Options SPECIALIZED = new Options(Options.DEFAULT.batchBytes(), 0);

  private KernelBenchmark() {}

  private static Expr expression(String operation, List<Integer> axes) {
    List<Integer> four = List.of(4, 4);
    return switch (operation) {
      case "add" -> call("tensor_add", TENSOR, 1);
      case "argmax" -> call("tensor_argmax", TENSOR, axes.get(0));
      case "pad" -> call("tensor_pad", TENSOR, List.of(List.of(0, 0), four, four));
      case "augment" -> augment(call("tensor_pad", TENSOR, List.of(four, four)));
      default -> call("tensor_" + operation, TENSOR, axes);
    };
  }

  private static Expr augment(Expr padded) {
    Expr cropped = call("tensor_random_crop", padded, List.of(224, 224), KEY);
    Expr flipped = call("tensor_random_flip", cropped, 1, 0.5, KEY);
    List<Double> mean = List.of(123.675, 116.28, 103.53);
    Expr normalized = call("tensor_normalize", flipped, mean, List.of(58.395, 57.12, 57.375));
    return call("tensor_transpose", normalized, List.of(2, 0, 1));
  }

  private static Batch input(Context context, TensorType type, int rows) {
    Random random = new Random(1);
    ByteBuffer block = ByteBuffer.allocate(1 << 20).order(ByteOrder.LITTLE_ENDIAN);
    while (block.hasRemaining()) {
      block.putFloat(random.nextFloat());
    }
    NumberColumn keys = new NumberColumn();
    for (int row = 0; row < rows; row++) {
      keys.append(row);
    }
    long bytes = (long) type.bytes() * rows;
    try (TensorColumnBuilder tensors = new TensorColumnBuilder(context.memory(), bytes)) {
      ByteBuffer data = tensors.appendMany(type, rows);
      while (data.hasRemaining()) {
        data.put(block.array(), 0, Math.min(block.capacity(), data.remaining()));
      }
      return Batch.of(rows, List.of(tensors.build(), keys));
    }
  }

  private static int[] numbers(String text) {
    return text.isEmpty()
        ? new int[0]
        : Arrays.stream(text.split(",", -1)).mapToInt(Integer::parseInt).toArray();
  }

  /** Returns members of a JSON object. */
  private static String measure(Context context, String description) {
    String[] fields = description.split(":", -1);
    int rows = Integer.parseInt(fields[2]);
    DType dtype = fields[0].equals("augment") ? DType.UINT8 : DType.FLOAT32;
    TensorType type = new TensorType(dtype, Shape.of(numbers(fields[3])));
    Formula formula =
        ExprResolver.resolve(
            expression(fields[0], Arrays.stream(numbers(fields[1])).boxed().toList()),
            (name, kind) ->
                name.equals("key")
                    ? new Formula.NumberInput(1, DType.INT64)
                    : new Formula.TensorInput(0));
    AtomicLong kernelNanos = new AtomicLong();
    Metrics metrics =
        (metric, amount) -> kernelNanos.addAndGet(metric == Metric.KERNEL_NANOS ? amount : 0);
    Evaluator evaluator = new Evaluator(context, List.of(formula), SPECIALIZED, metrics);

    long[] nanos = new long[1 + RUNS];
    long bytes = 0;
    try (Batch input = input(context, type, rows)) {
      for (int run = 0; run < nanos.length; run++) {
        try (TensorColumn result = evaluator.evaluate(input).get(0)) {
          bytes = ((long) type.bytes() + result.bytes(0)) * rows;
        }
        nanos[run] = kernelNanos.getAndSet(0);
      }
    }
    Arrays.sort(nanos, 1, nanos.length);
    return String.format(
        Locale.ROOT, "\"bytes\": %d, \"seconds\": %.9f", bytes, nanos[1 + RUNS / 2] / 1e9);
  }

  private static String quoted(String text) {
    return '"' + text.replaceAll("[\"\\\\\\p{Cntrl}]", " ") + '"';
  }

  public static void main(String[] arguments) {
    if (arguments.length < 2) {
      System.err.println("usage: KernelBenchmark DEVICE operation:axes:rows:shape...");
      System.exit(2);
    }
    Context context = Devices.select(arguments[0]);
    for (int position = 0; position < arguments.length - 1; position++) {
      String members;
      try {
        members = measure(context, arguments[position + 1]);
      } catch (RuntimeException e) {
        members = "\"error\": " + quoted(e.toString());
      }
      System.out.printf(
          Locale.ROOT,
          "{\"case\": %d, %s, \"device\": %s}%n",
          position,
          members,
          quoted(context.device().name()));
    }
  }
}
