package io.sparktensor.gpu;

import io.sparktensor.gpu.batch.ArrowBatch;
import io.sparktensor.gpu.batch.ArrowTensors;
import io.sparktensor.gpu.batch.TensorColumn;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.runtime.Evaluator;
import io.sparktensor.gpu.runtime.Metric;
import io.sparktensor.gpu.runtime.Metrics;
import io.sparktensor.gpu.runtime.Options;
import io.sparktensor.kernels.Expr;
import io.sparktensor.kernels.plan.ExprResolver;
import io.sparktensor.kernels.plan.Formula;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.LongAdder;
import java.util.function.Consumer;
import org.apache.arrow.memory.BufferAllocator;
import org.apache.arrow.vector.VectorSchemaRoot;
import org.apache.arrow.vector.complex.StructVector;
import org.apache.arrow.vector.types.pojo.Field;

/**
 * Runs tensor expressions on Arrow vectors, without Spark. Engines for one device share its
 * context, programs and pools, so they are cheap and need no closing. Thread-safe.
 */
public final class Engine {
  private final Context context;

  private Engine(Context context) {
    this.context = context;
  }

  /**
   * Returns an engine on {@code auto}, {@code gpu}, {@code opencl}, {@code jvm}, or the device
   * whose name, or whose platform's name, contains {@code device}.
   *
   * @throws io.sparktensor.kernels.TensorException if there is no such device
   */
  public static Engine on(String device) {
    return new Engine(Devices.select(device));
  }

  /** Returns the device that was chosen. */
  public Device device() {
    return context.device();
  }

  /**
   * Returns an allocator of the memory that this device reads and writes fastest, which for a GPU
   * is pinned. {@link #run} copies neither the tensors that lie in it nor a result that is asked
   * for in it, unless dtypes of several sizes share a column. The same holds for its children. A
   * device pins at most 2 GiB, shared by the threads that hold buffers; past that, buffers are
   * ordinary memory and transfers are slower.
   *
   * @return a new allocator with no limit; the caller closes it, which checks for leaks
   */
  public BufferAllocator newAllocator() {
    return context.memory().newAllocator();
  }

  /**
   * Returns a tensor column's field: {@code struct<dtype: utf8, shape: list<int32>, data: binary>}.
   */
  public static Field tensorField(String name) {
    return ArrowTensors.field(name);
  }

  /**
   * Computes an expression for each row. Its columns are the vectors of {@code inputs}, which are
   * borrowed: tensors, numbers, text, binary, or lists of integers for settings such as axes.
   *
   * @return a column named {@code result}, in {@code allocator}; the caller closes it. It holds
   *     tensors, or for {@code tensor_topk} the two tensor columns {@code values} and {@code
   *     indices}
   * @throws io.sparktensor.kernels.TensorException for bad input, or a result past 2 GiB
   */
  public StructVector run(Expr expr, VectorSchemaRoot inputs, BufferAllocator allocator) {
    return run(expr, inputs, allocator, time -> {});
  }

  /**
   * As the other {@code run}, and tells {@code kernelTime} how long the kernels took by the
   * device's clock, without their transfers.
   */
  public StructVector run(
      Expr expr,
      VectorSchemaRoot inputs,
      BufferAllocator allocator,
      Consumer<Duration> kernelTime) {
    LongAdder nanos = new LongAdder();
    Metrics metrics = (metric, amount) -> nanos.add(metric == Metric.KERNEL_NANOS ? amount : 0);
    try (Scope scope = new Scope()) {
      ArrowBatch batch = scope.own(new ArrowBatch(inputs, context.memory()));
      List<Formula> formulas = ExprResolver.resolve(expr, batch::input);
      List<TensorColumn> parts =
          new Evaluator(context, formulas, Options.WHOLE_BATCH, metrics).evaluate(batch);
      parts.forEach(scope::own);
      kernelTime.accept(Duration.ofNanos(nanos.sum()));
      return ArrowTensors.write(parts, "result", allocator, context.memory());
    }
  }
}
