package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.HostSlab;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.plan.Program;
import io.sparktensor.kernels.plan.Target;
import java.nio.ByteBuffer;
import java.util.function.Supplier;
import org.apache.arrow.memory.util.MemoryUtil;
import org.jocl.CL;
import org.jocl.cl_context;
import org.jocl.cl_context_properties;
import org.jocl.cl_device_id;
import org.jocl.cl_mem;

/** One OpenCL context. A GPU gets copies, through pinned memory; a CPU device works in place. */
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
    this(
        device,
        asGpu,
        Math.min(device.memoryBytes() / 4, MAX_DEVICE_LIMIT),
        Math.min(device.memoryBytes() / 4, PINNED_LIMIT));
  }

  /** Bounds the two pools, in bytes. */
  public OpenClBackend(OpenClDevice device, boolean asGpu, long deviceLimit, long pinnedLimit) {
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
    this.deviceMemory = new DeviceMemory(context, deviceLimit);
    this.hostMemory = asGpu ? new HostMemory(this::pin, pinnedLimit) : new HostMemory();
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
  public Resident keep(Job.Read bytes) {
    try (Scope unlessKept = new Scope()) {
      DeviceMemory.Kept kept = unlessKept.own(deviceMemory.keep(bytes.bytes()));
      try (Queues.Loan loan = queues.borrow()) {
        Transfers.upload(loan.queue, kept.buffer(), bytes, null);
      }
      unlessKept.release();
      return kept;
    }
  }

  @Override
  public Running start(Job job) {
    Flight flight = new Flight();
    flight.start(job, !asGpu, deviceMemory, queues);
    return flight;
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
      ByteBuffer mapped = loan.map(buffer, CL.CL_MAP_READ | CL.CL_MAP_WRITE, bytes);
      scope.release();
      return new HostSlab(MemoryUtil.getByteBufferAddress(mapped), () -> unpin(buffer, mapped));
    }
  }

  private void unpin(cl_mem buffer, ByteBuffer mapped) {
    try (Queues.Loan loan = queues.borrow()) {
      loan.unmap(buffer, mapped);
    } finally {
      deviceMemory.free(buffer);
    }
  }
}
