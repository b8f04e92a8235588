package io.sparktensor.examples;

import static io.sparktensor.kernels.Expr.call;

import io.sparktensor.gpu.Engine;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.Expr;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Collections;
import java.util.List;
import java.util.Locale;
import java.util.Random;
import java.util.function.LongSupplier;
import java.util.stream.Stream;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.BigIntVector;
import org.apache.arrow.vector.VarBinaryVector;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.ArrowType;
import org.apache.arrow.vector.types.pojo.Field;
import org.apache.arrow.vector.types.pojo.Schema;

/**
 * Times kernels by the device's clock, without their transfers: {@code KernelBenchmark DEVICE
 * CASE...}. A case is {@code operation:axes:rows:shape}, such as {@code sum:1,2:1024:3,224,224}.
 * Each gets a line of JSON with its position, the median time, and the bytes read and written.
 */
public final class KernelBenchmark {
  private static final int RUNS = 5;
  private static final int BINS = 4;
  private static final int COLUMNS = 12;
  private static final int VECTORS = 4096;
  private static final int SIGMA = 2;
  private static final int DEGREES = 30;
  private static final Expr TENSOR = Expr.column("tensor");
  private static final Expr KEY = Expr.column("key");

  /** A shape gets a program of its own once it has moved this much, as in a long query. */
  private static final long WARM_UP_BYTES = 256 << 20;

  /** The JIT then needs time to compile that program. */
  private static final Duration JIT_TIME = Duration.ofSeconds(1);

  private KernelBenchmark() {}

  private static Expr expression(String operation, List<Integer> axes, int[] shape) {
    List<Integer> four = List.of(4, 4);
    return switch (operation) {
      case "add" -> call("tensor_add", TENSOR, 1);
      case "argmax", "cumsum" -> call("tensor_" + operation, TENSOR, axes.get(0));
      case "median" -> call("tensor_quantile", TENSOR, 0.5, axes);
      case "topk" -> call("tensor_topk", TENSOR, 100, axes.get(0));
      case "top1000" -> call("tensor_topk", TENSOR, 1000);
      case "halves" -> call("tensor_matmul", TENSOR, gaussian(shape[0], VECTORS, "float16"));
      case "search" ->
          call(
              "tensor_topk",
              call("tensor_matmul", TENSOR, gaussian(shape[0], VECTORS, "float32")),
              10);
      case "cosine" ->
          call("tensor_cosine_similarity", TENSOR, gaussian(VECTORS, shape[0], "float32"));
      case "bincount" ->
          call(
              "tensor_bincount",
              call("tensor_cast", call("tensor_mul", TENSOR, BINS), "int32"),
              BINS);
      case "matmul" ->
          call(
              "tensor_matmul",
              TENSOR,
              Collections.nCopies(shape[shape.length - 1], Collections.nCopies(COLUMNS, 1.0)));
      case "blur" -> call("tensor_gaussian_blur", TENSOR, SIGMA);
      case "rotate" -> call("tensor_rotate", TENSOR, DEGREES);
      case "rfft" -> call("tensor_rfft", TENSOR);
      case "pad" -> call("tensor_pad", TENSOR, List.of(List.of(0, 0), four, four));
      case "augment" -> augment(call("tensor_pad", TENSOR, List.of(four, four)));
      default -> call("tensor_" + operation, TENSOR, axes);
    };
  }

  private static Expr gaussian(int lines, int columns, String dtype) {
    Random random = new Random(2);
    List<List<Double>> matrix =
        Stream.generate(() -> Stream.generate(random::nextGaussian).limit(columns).toList())
            .limit(lines)
            .toList();
    return call("tensor", matrix, dtype);
  }

  private static Expr augment(Expr padded) {
    Expr cropped = call("tensor_random_crop", padded, List.of(224, 224), KEY);
    Expr flipped = call("tensor_random_flip", cropped, 1, 0.5, KEY);
    List<Double> mean = List.of(123.675, 116.28, 103.53);
    Expr normalized = call("tensor_normalize", flipped, mean, List.of(58.395, 57.12, 57.375));
    return call("tensor_transpose", normalized, List.of(2, 0, 1));
  }

  private static void fill(VectorSchemaRoot input, DType dtype, int[] shape, int rows) {
    Random random = new Random(1);
    int bytes = Arrays.stream(shape).reduce(dtype.bytes(), Math::multiplyExact);
    ByteBuffer block = ByteBuffer.allocate(bytes).order(ByteOrder.LITTLE_ENDIAN);
    while (block.remaining() >= Float.BYTES) {
      // The mask keeps a pair of float16 below 2.
      block.putInt(
          dtype == DType.FLOAT16
              ? random.nextInt() & 0xBFFF_BFFF
              : Float.floatToIntBits(random.nextFloat()));
    }
    BigIntVector keys = (BigIntVector) input.getVector("key");
    for (int row = 0; row < rows; row++) {
      keys.setSafe(row, row);
    }
    ArrowInputs.fill(
        (StructVector) input.getVector("tensor"), dtype, shape, rows, row -> block.array());
    input.setRowCount(rows);
  }

  private static int[] numbers(String text) {
    return text.isEmpty()
        ? new int[0]
        : Arrays.stream(text.split(",", -1)).mapToInt(Integer::parseInt).toArray();
  }

  /** Returns members of a JSON object. */
  private static String measure(Engine engine, Duration jitTime, String description) {
    String[] fields = description.split(":", -1);
    int rows = Integer.parseInt(fields[2]);
    DType dtype =
        switch (fields[0]) {
          case "augment" -> DType.UINT8;
          case "halves" -> DType.FLOAT16;
          default -> DType.FLOAT32;
        };
    Expr expr =
        expression(
            fields[0], Arrays.stream(numbers(fields[1])).boxed().toList(), numbers(fields[3]));
    Schema schema =
        new Schema(
            List.of(
                Engine.tensorField("tensor"), Field.nullable("key", new ArrowType.Int(64, true))));
    List<Duration> times = new ArrayList<>();
    long bytes = 0;
    try (BufferAllocator allocator = engine.newAllocator();
        VectorSchemaRoot input = VectorSchemaRoot.create(schema, allocator)) {
      fill(input, dtype, numbers(fields[3]), rows);
      LongSupplier run =
          () -> {
            try (StructVector result = engine.run(expr, input, allocator, times::add)) {
              return dataBytes(result) + dataBytes((StructVector) input.getVector("tensor"));
            }
          };
      for (long moved = 0; moved < WARM_UP_BYTES; moved += bytes) {
        bytes = run.getAsLong();
      }
      for (long end = System.nanoTime() + jitTime.toNanos(); System.nanoTime() < end; ) {
        bytes = run.getAsLong();
      }
      times.clear();
      while (times.size() < RUNS) {
        bytes = run.getAsLong();
      }
    }
    Collections.sort(times);
    return String.format(
        Locale.ROOT,
        "\"bytes\": %d, \"seconds\": %.9f",
        bytes,
        times.get(RUNS / 2).toNanos() / 1e9);
  }

  private static long dataBytes(StructVector tensors) {
    return tensors.getChild("values") instanceof StructVector values
        ? dataBytes(values)
        : ((VarBinaryVector) tensors.getChild("data")).sizeOfValueBuffer();
  }

  private static String quoted(String text) {
    return '"' + text.replaceAll("[\"\\\\\\p{Cntrl}]", " ") + '"';
  }

  public static void main(String[] arguments) {
    if (arguments.length < 2) {
      System.err.println("usage: KernelBenchmark DEVICE operation:axes:rows:shape...");
      System.exit(2);
    }
    Engine engine = Engine.on(arguments[0]);
    Duration jitTime = arguments[0].equals("jvm") ? JIT_TIME : Duration.ZERO;
    for (int position = 0; position < arguments.length - 1; position++) {
      String members;
      try {
        members = measure(engine, jitTime, arguments[position + 1]);
      } catch (RuntimeException e) {
        members = "\"error\": " + quoted(e.toString());
      }
      System.out.printf(
          Locale.ROOT,
          "{\"case\": %d, %s, \"device\": %s}%n",
          position,
          members,
          quoted(engine.device().name()));
    }
  }
}
