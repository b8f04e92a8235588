package io.sparktensor.gpu.opencl;

import java.nio.ByteBuffer;
import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.jocl.CL;
import org.jocl.cl_command_queue;
import org.jocl.cl_context;
import org.jocl.cl_mem;

/** Lends each running job a command queue of its own, so that jobs overlap on the device. */
final class Queues {
  /**
   * A queue on loan. Closing waits for all that was enqueued, so that its buffers can be reused.
   */
  final class Loan implements AutoCloseable {
    final cl_command_queue queue;

    private Loan(cl_command_queue queue) {
      this.queue = queue;
    }

    ByteBuffer map(cl_mem buffer, long flags, long bytes) {
      return Status.create(
          "clEnqueueMapBuffer",
          status ->
              CL.clEnqueueMapBuffer(queue, buffer, true, flags, 0, bytes, 0, null, null, status));
    }

    void unmap(cl_mem buffer, ByteBuffer mapped) {
      Status.check(
          "clEnqueueUnmapMemObject",
          CL.clEnqueueUnmapMemObject(queue, buffer, mapped, 0, null, null));
    }

    void finish() {
      Status.check("clFinish", CL.clFinish(queue));
    }

    @Override
    public void close() {
      try {
        finish();
      } catch (IllegalStateException e) {
        CL.clReleaseCommandQueue(queue);
        throw e;
      }
      idle.push(queue);
    }
  }

  private final cl_context context;
  private final OpenClDevice device;
  private final Deque<cl_command_queue> idle = new ConcurrentLinkedDeque<>();

  Queues(cl_context context, OpenClDevice device) {
    this.context = context;
    this.device = device;
  }

  @SuppressWarnings("deprecation") // Its successor needs OpenCL 2.0.
  Loan borrow() {
    cl_command_queue queue = idle.poll();
    return new Loan(
        queue != null
            ? queue
            : Status.create(
                "clCreateCommandQueue",
                status ->
                    CL.clCreateCommandQueue(
                        context, device.id, CL.CL_QUEUE_PROFILING_ENABLE, status)));
  }
}
