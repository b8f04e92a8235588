package io.sparktensor.gpu.opencl;

import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.function.Consumer;
import java.util.function.IntSupplier;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.Sizeof;
import org.jocl.cl_command_queue;
import org.jocl.cl_context;
import org.jocl.cl_event;
import org.jocl.cl_mem;

/** Lends each running job a command queue of its own, so that jobs overlap on the device. */
final class Queues {
  /**
   * A queue on loan. Closing waits for all that was enqueued, so that its buffers can be reused,
   * and never throws.
   */
  final class Loan implements AutoCloseable {
    final cl_command_queue queue;
    private final List<cl_event> events = new ArrayList<>();
    private final IntSupplier finish;

    private Loan(cl_command_queue queue) {
      this.queue = queue;
      this.finish = () -> CL.clFinish(queue);
    }

    /** Enqueues a command. Its event is good until the loan is closed. */
    cl_event record(Consumer<cl_event> command) {
      cl_event event = new cl_event();
      command.accept(event);
      events.add(event);
      return event;
    }

    ByteBuffer map(cl_mem buffer, long flags, long bytes) {
      return driver.create(
          "clEnqueueMapBuffer",
          status ->
              CL.clEnqueueMapBuffer(queue, buffer, true, flags, 0, bytes, 0, null, null, status));
    }

    void unmap(cl_mem buffer, ByteBuffer mapped) {
      driver.check(
          "clEnqueueUnmapMemObject",
          () -> CL.clEnqueueUnmapMemObject(queue, buffer, mapped, 0, null, null));
    }

    void flush() {
      driver.check("clFlush", () -> CL.clFlush(queue));
    }

    /** Waits, and fails unless every command succeeded in a context that is still sound. */
    void finish() {
      driver.check("clFinish", finish);
      // Only the events tell of a command that failed. NVIDIA's can lag behind their queue.
      if (!events.isEmpty()) {
        cl_event[] all = events.toArray(new cl_event[0]);
        driver.check("clWaitForEvents", () -> CL.clWaitForEvents(all.length, all));
      }
      driver.checkNotLost();
    }

    /** Returns how long some finished commands took. */
    long nanos(List<cl_event> commands) {
      long total = 0;
      for (cl_event event : commands) {
        total +=
            time(event, CL.CL_PROFILING_COMMAND_END) - time(event, CL.CL_PROFILING_COMMAND_START);
      }
      return total;
    }

    private long time(cl_event event, int which) {
      long[] nanos = new long[1];
      driver.check(
          "clGetEventProfilingInfo",
          () -> CL.clGetEventProfilingInfo(event, which, Sizeof.cl_ulong, Pointer.to(nanos), null));
      return nanos[0];
    }

    @Override
    public void close() {
      driver.release("clFinish", finish);
      if (driver.isLost()) {
        // The wait itself may be what failed. A driver that cannot wait twice has stopped.
        driver.release("clFinish", finish);
      }
      events.forEach(event -> driver.release("clReleaseEvent", () -> CL.clReleaseEvent(event)));
      idle.push(queue);
    }
  }

  private final Driver driver;
  private final cl_context context;
  private final OpenClDevice device;
  private final Deque<cl_command_queue> idle = new ConcurrentLinkedDeque<>();

  Queues(Driver driver, cl_context context, OpenClDevice device) {
    this.driver = driver;
    this.context = context;
    this.device = device;
  }

  @SuppressWarnings("deprecation") // Its successor needs OpenCL 2.0.
  Loan borrow() {
    cl_command_queue queue = idle.poll();
    return new Loan(
        queue != null
            ? queue
            : driver.create(
                "clCreateCommandQueue",
                status ->
                    CL.clCreateCommandQueue(
                        context, device.id, CL.CL_QUEUE_PROFILING_ENABLE, status)));
  }

  void releaseIdle() {
    for (cl_command_queue queue : idle) {
      driver.release("clReleaseCommandQueue", () -> CL.clReleaseCommandQueue(queue));
    }
    idle.clear();
  }
}
