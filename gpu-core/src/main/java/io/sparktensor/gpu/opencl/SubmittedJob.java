package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.backend.Timing;
import io.sparktensor.gpu.memory.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.jocl.CL;
import org.jocl.cl_event;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/** One job on a queue of its own: its uploads, kernels and downloads, all enqueued at once. */
final class SubmittedJob implements Backend.Running {
  private final Scope owned = new Scope();
  private final List<cl_event> uploads = new ArrayList<>();
  private final List<cl_event> kernels = new ArrayList<>();
  private final List<cl_event> downloads = new ArrayList<>();
  private long uploadBytes;
  private long downloadBytes;
  private Queues.@Nullable Loan loan;
  private @Nullable Timing timing;
  private @Nullable RuntimeException failure;

  /** With {@code inPlace}, the device is the host's processor, and nothing is copied. */
  synchronized void start(Job job, boolean inPlace, OpenClContext context, DeviceMemory memory) {
    try (Scope unlessStarted = new Scope()) {
      unlessStarted.own(owned).own(context.use());
      memory.reserve(
          this,
          job.buffers().stream()
              .filter(buffer -> !(buffer instanceof Job.Kept || (inPlace && isOnHost(buffer))))
              .mapToLong(Job.Buffer::bytes));
      owned.own((AutoCloseable) () -> memory.forget(this));
      List<cl_mem> buffers = new ArrayList<>();
      for (Job.Buffer buffer : job.buffers()) {
        if (buffer instanceof Job.Kept kept) {
          DeviceMemory.ConstantBuffer constant = (DeviceMemory.ConstantBuffer) kept.resident();
          constant.driver().checkNotLost();
          buffers.add(constant.buffer());
          continue;
        }
        buffers.add(
            inPlace && isOnHost(buffer)
                ? memory.wrap(buffer, owned)
                : memory.lease(buffer.bytes(), owned));
      }
      // Owned last, so closed first: that waits for the queue before any buffer is reused.
      Queues.Loan on = owned.own(context.queues.borrow());
      enqueue(job, inPlace, buffers, context.driver, on);
      loan = on;
      unlessStarted.release();
    }
  }

  private static boolean isOnHost(Job.Buffer buffer) {
    return buffer.bytes() > 0 && !(buffer instanceof Job.Scratch);
  }

  private void enqueue(
      Job job, boolean inPlace, List<cl_mem> buffers, Driver driver, Queues.Loan on) {
    for (int i = 0; i < buffers.size(); i++) {
      cl_mem buffer = buffers.get(i);
      if (job.buffers().get(i) instanceof Job.Read read && isOnHost(read) && !inPlace) {
        uploads.add(on.record(event -> Transfers.upload(driver, on.queue, buffer, read, event)));
        uploadBytes += read.bytes();
      }
    }
    for (Job.Launch launch : job.launches()) {
      OpenClProgram program = (OpenClProgram) launch.executable();
      kernels.add(on.record(event -> program.enqueue(on.queue, launch, buffers, event)));
    }
    for (int i = 0; i < buffers.size(); i++) {
      cl_mem buffer = buffers.get(i);
      if (job.buffers().get(i) instanceof Job.Write write && isOnHost(write)) {
        if (inPlace) {
          // OpenCL promises that host memory holds the results only once it has been mapped.
          on.unmap(buffer, on.map(buffer, CL.CL_MAP_READ, write.bytes()));
        } else if (write.wanted() > 0) {
          downloads.add(
              on.record(event -> Transfers.download(driver, on.queue, buffer, write, event)));
          downloadBytes += write.wanted();
        }
      }
    }
    on.flush();
  }

  /** Waits for the job and frees its device memory, keeping any failure for {@link #await}. */
  synchronized void land() {
    Queues.Loan on = loan;
    loan = null;
    if (on == null) {
      return;
    }
    try (owned) {
      on.finish();
      timing =
          new Timing(
              uploadBytes,
              on.nanos(uploads),
              on.nanos(kernels),
              downloadBytes,
              on.nanos(downloads));
    } catch (RuntimeException e) {
      failure = e;
    }
  }

  @Override
  public synchronized Timing await() {
    land();
    if (failure != null) {
      throw failure;
    }
    return Objects.requireNonNull(timing);
  }
}
