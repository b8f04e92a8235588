package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.backend.Timing;
import io.sparktensor.gpu.memory.Scope;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Consumer;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.Sizeof;
import org.jocl.cl_event;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/** One job on a queue of its own: its uploads, kernels and downloads, all enqueued at once. */
final class Flight implements Backend.Running {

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
  synchronized void start(Job job, boolean inPlace, DeviceMemory memory, Queues queues) {
    try (Scope unlessStarted = new Scope()) {
      unlessStarted.own(owned);
      memory.reserve(
          this,
          job.buffers().stream()
              .filter(buffer -> !(inPlace && isOnHost(buffer)))
              .mapToLong(Job.Buffer::bytes));
      owned.own((AutoCloseable) () -> memory.forget(this));
      List<cl_mem> buffers = new ArrayList<>();
      for (Job.Buffer buffer : job.buffers()) {
        if (buffer instanceof Job.Kept kept) {
          buffers.add(((DeviceMemory.Kept) kept.resident()).buffer());
          continue;
        }
        buffers.add(
            inPlace && isOnHost(buffer)
                ? memory.wrap(buffer, owned)
                : memory.lease(buffer.bytes(), owned));
      }
      // Owned last, so closed first: that waits for the queue before any buffer is reused.
      loan = owned.own(queues.borrow());
      enqueue(job, inPlace, buffers, loan);
      unlessStarted.release();
    }
  }

  private static boolean isOnHost(Job.Buffer buffer) {
    return buffer.bytes() > 0 && !(buffer instanceof Job.Scratch);
  }

  private void enqueue(Job job, boolean inPlace, List<cl_mem> buffers, Queues.Loan on) {
    for (int i = 0; i < buffers.size(); i++) {
      cl_mem buffer = buffers.get(i);
      if (job.buffers().get(i) instanceof Job.Read read && isOnHost(read) && !inPlace) {
        record(uploads, event -> Transfers.upload(on.queue, buffer, read, event));
        uploadBytes += read.bytes();
      }
    }
    for (Job.Launch launch : job.launches()) {
      record(
          kernels,
          event -> ((OpenClProgram) launch.executable()).enqueue(on.queue, launch, buffers, event));
    }
    for (int i = 0; i < buffers.size(); i++) {
      cl_mem buffer = buffers.get(i);
      if (job.buffers().get(i) instanceof Job.Write write && isOnHost(write)) {
        if (inPlace) {
          // OpenCL promises that host memory holds the results only once it has been mapped.
          on.unmap(buffer, on.map(buffer, CL.CL_MAP_READ, write.bytes()));
        } else {
          record(downloads, event -> Transfers.download(on.queue, buffer, write, event));
          downloadBytes += write.bytes();
        }
      }
    }
    Status.check("clFlush", CL.clFlush(on.queue));
  }

  private void record(List<cl_event> events, Consumer<cl_event> command) {
    cl_event event = new cl_event();
    command.accept(event);
    events.add(event);
    owned.own((AutoCloseable) () -> CL.clReleaseEvent(event));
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
          new Timing(uploadBytes, nanos(uploads), nanos(kernels), downloadBytes, nanos(downloads));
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

  /** Fails for a command that failed. NVIDIA's events can lag behind their finished queue. */
  private static long nanos(List<cl_event> events) {
    if (!events.isEmpty()) {
      Status.check(
          "clWaitForEvents", CL.clWaitForEvents(events.size(), events.toArray(new cl_event[0])));
    }
    long total = 0;
    for (cl_event event : events) {
      total +=
          time(event, CL.CL_PROFILING_COMMAND_END) - time(event, CL.CL_PROFILING_COMMAND_START);
    }
    return total;
  }

  private static long time(cl_event event, int which) {
    long[] nanos = new long[1];
    Status.check(
        "clGetEventProfilingInfo",
        CL.clGetEventProfilingInfo(event, which, Sizeof.cl_ulong, Pointer.to(nanos), null));
    return nanos[0];
  }
}
