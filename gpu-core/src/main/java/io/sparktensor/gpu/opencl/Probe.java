package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.dialect.Dialect;
import io.sparktensor.kernels.dialect.OpenClDialect;
import io.sparktensor.kernels.plan.Program;
import io.sparktensor.kernels.schedule.Schedule;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;
import org.jocl.CL;
import org.jocl.cl_mem;

/**
 * Checks that a device builds and runs a kernel, and computes what the generated ones rely on. It
 * needs no Arrow, so it runs from the jar alone.
 */
public final class Probe {
  private static final int GROUPS = 4;
  private static final int ELEMENTS = GROUPS * Schedule.GROUP_SIZE;

  /** Each element becomes its group's mirror image, divided by 3 as a float and as a double. */
  private static final String BODY =
      """
      __local double shared[SIZE];
      __global double *values = (__global double *) table;
      shared[id % SIZE] = values[id];
      barrier(CLK_LOCAL_MEM_FENCE);
      double mirrored = shared[SIZE - 1 - id % SIZE];
      values[id] = mirrored / 3 - divideFloat((float) mirrored, 3.0f);
      """;

  private Probe() {}

  /**
   * Runs the check in a context of its own.
   *
   * @throws IllegalStateException with the cause, if it fails
   */
  public static void run(OpenClDevice device) {
    try (OpenClContext context = new OpenClContext(device);
        Scope scope = new Scope()) {
      OpenClProgram program = context.build(program(), true);
      long bytes = (long) ELEMENTS * Double.BYTES;
      cl_mem buffer = context.allocate(CL.CL_MEM_READ_WRITE, bytes, null);
      scope.own((AutoCloseable) () -> context.free(buffer));
      Queues.Loan loan = scope.own(context.queues.borrow());

      ByteBuffer inputs = loan.map(buffer, CL.CL_MAP_WRITE, bytes).order(ByteOrder.LITTLE_ENDIAN);
      for (int i = 0; i < ELEMENTS; i++) {
        inputs.putDouble(i * Double.BYTES, i);
      }
      loan.unmap(buffer, inputs);
      Job.Launch launch = new Job.Launch(program, 0, 0, 0, 1, ELEMENTS, List.of());
      loan.record(event -> program.enqueue(loan.queue, launch, List.of(buffer), event));
      ByteBuffer results = loan.map(buffer, CL.CL_MAP_READ, bytes).order(ByteOrder.LITTLE_ENDIAN);
      double[] values = new double[ELEMENTS];
      results.asDoubleBuffer().get(values);
      loan.unmap(buffer, results);
      loan.finish();
      check(values);
    }
  }

  private static Program program() {
    int size = Schedule.GROUP_SIZE;
    Dialect dialect = new OpenClDialect();
    String kernel = dialect.kernel(0, 0, size, BODY.replace("SIZE", Integer.toString(size)));
    return new Program(
        dialect.program(List.of(kernel)), List.of(new Program.Kernel(List.of(), 1, 1, size)));
  }

  private static void check(double[] values) {
    for (int i = 0; i < values.length; i++) {
      double mirrored = i ^ (Schedule.GROUP_SIZE - 1);
      double expected = mirrored / 3 - (float) mirrored / 3;
      if (values[i] != expected) {
        throw new IllegalStateException(
            "element %s came out as %s, not %s".formatted(i, values[i], expected));
      }
    }
  }
}
