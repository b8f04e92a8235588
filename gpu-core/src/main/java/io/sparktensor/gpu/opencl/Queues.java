package io.sparktensor.gpu.opencl;

import java.util.Deque;
import java.util.concurrent.ConcurrentLinkedDeque;
import org.jocl.CL;
import org.jocl.cl_command_queue;
import org.jocl.cl_context;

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

    void finish() {
      Status.check("clFinish", CL.clFinish(queue));
    }

    @Override
    public void close() {
      finish();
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
                status -> CL.clCreateCommandQueue(context, device.id, 0, status)));
  }
}
