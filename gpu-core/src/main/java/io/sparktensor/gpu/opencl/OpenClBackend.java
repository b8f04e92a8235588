package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.backend.Timing;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.HostSlab;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.plan.Program;
import io.sparktensor.kernels.plan.Target;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Supplier;
import org.apache.arrow.memory.util.MemoryUtil;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_context;
import org.jocl.cl_context_properties;
import org.jocl.cl_device_id;
import org.jocl.cl_mem;

/**
 * One OpenCL context. A GPU gets copies, through pinned memory; a CPU device works in place.
 *
 * <p>Transfers block, and overlap comes from running jobs on several threads: JOCL would spend a
 * thread on each non-blocking transfer anyway.
 */
public final class OpenClBackend implements Backend {
  private static final long PINNED_LIMIT = 2L << 30;
  private static final long MAX_DEVICE_LIMIT = 8L << 30;

  private final OpenClDevice device;
  private final boolean asGpu;
  private final cl_context context;
  private final Queues queues;
  private final DeviceMemory deviceMemory;
  private final HostMemory hostMemory;

  /** With {@code asGpu}, a CPU device gets a GPU's schedules and transfers, which tests them. */
  public OpenClBackend(OpenClDevice device, boolean asGpu) {
    this.device = device;
    this.asGpu = asGpu;
    cl_context_properties properties = new cl_context_properties();
    properties.addProperty(CL.CL_CONTEXT_PLATFORM, device.platform);
    this.context =
        SignalHandlers.keptDuring(
            () ->
                Status.create(
                    "clCreateContext",
                    status ->
                        CL.clCreateContext(
                            properties, 1, new cl_device_id[] {device.id}, null, null, status)));
    this.queues = new Queues(context, device);
    this.deviceMemory =
        new DeviceMemory(context, Math.min(device.memoryBytes() / 4, MAX_DEVICE_LIMIT));
    this.hostMemory =
        asGpu
            ? new HostMemory(this::pin, Math.min(device.memoryBytes() / 4, PINNED_LIMIT))
            : new HostMemory();
  }

  @Override
  public Target target() {
    return asGpu ? Target.OPENCL_GPU : Target.OPENCL_CPU;
  }

  @Override
  public HostMemory memory() {
    return hostMemory;
  }

  @Override
  public boolean worksApart() {
    return asGpu;
  }

  @Override
  public long leasedDeviceBytes() {
    return deviceMemory.leasedBytes();
  }

  @Override
  public Executable build(Program program) {
    Supplier<Executable> build = () -> new OpenClProgram(context, device, program);
    return device.isGpu() ? build.get() : SignalHandlers.keptDuring(build);
  }

  @Override
  public Timing run(Job job) {
    try (Scope scope = new Scope()) {
      deviceMemory.reserve(
          job.buffers().stream().filter(buffer -> !isInPlace(buffer)).mapToLong(Job.Buffer::bytes),
          scope);
      List<cl_mem> buffers = new ArrayList<>();
      for (Job.Buffer buffer : job.buffers()) {
        buffers.add(
            isInPlace(buffer) ? wrap(buffer, scope) : deviceMemory.lease(buffer.bytes(), scope));
      }
      return run(job, buffers, scope.own(queues.borrow()));
    }
  }

  private Timing run(Job job, List<cl_mem> buffers, Queues.Loan loan) {
    long started = System.nanoTime();
    long uploaded = 0;
    for (int i = 0; i < buffers.size(); i++) {
      if (job.buffers().get(i) instanceof Job.Read read && read.bytes() > 0 && asGpu) {
        Status.check(
            "clEnqueueWriteBuffer",
            CL.clEnqueueWriteBuffer(
                loan.queue, buffers.get(i), true, 0, read.bytes(), pointer(read), 0, null, null));
        uploaded += read.bytes();
      }
    }
    long launched = System.nanoTime();
    for (Job.Launch launch : job.launches()) {
      ((OpenClProgram) launch.executable()).enqueue(loan.queue, launch, buffers);
    }
    loan.finish();
    long computed = System.nanoTime();
    long downloaded = 0;
    for (int i = 0; i < buffers.size(); i++) {
      if (job.buffers().get(i) instanceof Job.Write write && write.bytes() > 0) {
        downloaded += download(loan, buffers.get(i), write);
      }
    }
    return new Timing(
        uploaded,
        launched - started,
        computed - launched,
        downloaded,
        System.nanoTime() - computed);
  }

  /** Returns the bytes copied. */
  private long download(Queues.Loan loan, cl_mem buffer, Job.Write write) {
    if (asGpu) {
      Status.check(
          "clEnqueueReadBuffer",
          CL.clEnqueueReadBuffer(
              loan.queue, buffer, true, 0, write.bytes(), pointer(write), 0, null, null));
      return write.bytes();
    }
    // OpenCL promises that host memory holds the results only once the buffer has been mapped.
    unmap(loan, buffer, map(loan, buffer, CL.CL_MAP_READ, write.bytes()));
    return 0;
  }

  private boolean isInPlace(Job.Buffer buffer) {
    return !asGpu && buffer.bytes() > 0 && !(buffer instanceof Job.Scratch);
  }

  private cl_mem wrap(Job.Buffer host, Scope scope) {
    long flags =
        CL.CL_MEM_USE_HOST_PTR
            | (host instanceof Job.Read ? CL.CL_MEM_READ_ONLY : CL.CL_MEM_READ_WRITE);
    cl_mem buffer =
        Status.create(
            "clCreateBuffer",
            status -> CL.clCreateBuffer(context, flags, host.bytes(), pointer(host), status));
    scope.own((AutoCloseable) () -> deviceMemory.free(buffer));
    return buffer;
  }

  private static Pointer pointer(Job.Buffer buffer) {
    int bytes = Math.toIntExact(buffer.bytes());
    return Pointer.to(
        buffer instanceof Job.Read read
            ? read.host().nioBuffer(read.start(), bytes)
            : ((Job.Write) buffer).host().nioBuffer(0, bytes));
  }

  /** Drivers pin the host side of a buffer that they allocate themselves, while it stays mapped. */
  private HostSlab pin(long bytes) {
    long flags = CL.CL_MEM_READ_WRITE | CL.CL_MEM_ALLOC_HOST_PTR;
    try (Scope scope = new Scope();
        Queues.Loan loan = queues.borrow()) {
      cl_mem buffer =
          Status.create(
              "clCreateBuffer", status -> CL.clCreateBuffer(context, flags, bytes, null, status));
      scope.own((AutoCloseable) () -> deviceMemory.free(buffer));
      ByteBuffer mapped = map(loan, buffer, CL.CL_MAP_READ | CL.CL_MAP_WRITE, bytes);
      scope.release();
      return new HostSlab(MemoryUtil.getByteBufferAddress(mapped), () -> unpin(buffer, mapped));
    }
  }

  private void unpin(cl_mem buffer, ByteBuffer mapped) {
    try (Queues.Loan loan = queues.borrow()) {
      unmap(loan, buffer, mapped);
    } finally {
      deviceMemory.free(buffer);
    }
  }

  private static ByteBuffer map(Queues.Loan loan, cl_mem buffer, long flags, long bytes) {
    return Status.create(
        "clEnqueueMapBuffer",
        status ->
            CL.clEnqueueMapBuffer(
                loan.queue, buffer, true, flags, 0, bytes, 0, null, null, status));
  }

  private static void unmap(Queues.Loan loan, cl_mem buffer, ByteBuffer mapped) {
    Status.check(
        "clEnqueueUnmapMemObject",
        CL.clEnqueueUnmapMemObject(loan.queue, buffer, mapped, 0, null, null));
  }
}
