package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.backend.Limits;
import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.gpu.memory.HostSlab;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.plan.Program;
import io.sparktensor.kernels.plan.Target;
import java.lang.reflect.Executable;
import java.nio.ByteBuffer;
import org.apache.arrow.memory.util.MemoryUtil;
import org.jocl.CL;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/**
 * One OpenCL device. A GPU gets copies, through pinned memory; a CPU device works in place. When
 * its context is lost, the next call makes a new one.
 */
public final class OpenClBackend implements Backend {
  /** For tests: with this system property, a CPU that acts as a GPU builds without optimising. */
  public static final String QUICK_BUILDS = "sparktensor.internal.quickBuilds";

  private record Opened(OpenClContext context, DeviceMemory memory) {}

  private final OpenClDevice device;
  private final boolean asGpu;
  private final HostMemory hostMemory;
  private final ContextFactory reopening;
  private volatile Limits limits;
  private volatile @Nullable Opened opened;

  /**
   * With {@code asGpu}, a CPU device gets a GPU's schedules and transfers, and imitates tensor
   * cores, which tests them.
   */
  public OpenClBackend(OpenClDevice device, boolean asGpu, Limits limits) {
    this.device = device;
    this.asGpu = asGpu;
    this.limits = limits;
    this.reopening = new ContextFactory(device);
    this.hostMemory = asGpu ? new HostMemory(this::pin, limits.pinned(size())) : new HostMemory();
    open();
  }

  private long size() {
    return device.listing().memoryBytes();
  }

  private Opened current() {
    Opened known = opened;
    return known != null && !known.context().driver.isLost() ? known : open();
  }

  private synchronized Opened open() {
    Opened known = opened;
    if (known == null || known.context().driver.isLost()) {
      close();
      OpenClContext context = reopening.open();
      known = new Opened(context, new DeviceMemory(context, limits));
      opened = known;
    }
    return known;
  }

  /** Gives up the context. What is still on loan is freed as it comes back. */
  synchronized void close() {
    Opened known = opened;
    opened = null;
    if (known != null) {
      try (OpenClContext context = known.context()) {
        reopening.after(context.driver.lose("the context was closed"));
        known.memory().retire();
        hostMemory.freePinned();
      }
    }
  }

  @Override
  public Target target() {
    if (!asGpu) {
      return Target.OPENCL_CPU;
    }
    return device.hasTensorCores || !device.listing().isGpu()
        ? Target.OPENCL_TENSOR_GPU
        : Target.OPENCL_GPU;
  }

  @Override
  public HostMemory memory() {
    return hostMemory;
  }

  @Override
  public @Nullable String pciAddress() {
    return device.listing().pciAddress();
  }

  @Override
  public boolean worksApart() {
    return asGpu;
  }

  @Override
  public synchronized void setLimits(Limits limits) {
    this.limits = limits;
    hostMemory.setPinnedLimit(limits.pinned(size()));
    Opened known = opened;
    if (known != null) {
      known.memory().setLimits(limits);
    }
  }

  @Override
  public long deviceLimit() {
    return limits.shared(size());
  }

  @Override
  public long leasedDeviceBytes() {
    Opened known = opened;
    return known == null ? 0 : known.memory().leasedBytes();
  }

  @Override
  public long heldDeviceBytes() {
    Opened known = opened;
    return known == null ? 0 : known.memory().heldBytes();
  }

  @Override
  public synchronized void freeIdle() {
    Opened known = opened;
    if (known != null && known.context().driver.isLost()) {
      close();
    } else if (known != null) {
      known.memory().freeIdle();
      hostMemory.freePinned();
    }
  }

  @Override
  public Executable build(Program program) {
    boolean quickly = asGpu && !device.listing().isGpu() && Boolean.getBoolean(QUICK_BUILDS);
    return current().context().build(program, !quickly);
  }

  @Override
  public Resident keep(Job.Buffer bytes) {
    Opened on = current();
    try (Scope unlessKept = new Scope()) {
      DeviceMemory.ConstantBuffer kept = unlessKept.own(on.memory().keep(bytes.bytes()));
      if (bytes instanceof Job.Read read) {
        try (Queues.Loan loan = on.context().queues.borrow()) {
          loan.record(
              event -> Transfers.upload(kept.driver(), loan.queue, kept.buffer(), read, event));
          loan.finish();
        }
      }
      unlessKept.release();
      return kept;
    }
  }

  @Override
  public Running start(Job job) {
    Opened on = current();
    SubmittedJob flight = new SubmittedJob();
    flight.start(job, !asGpu, on.context(), on.memory());
    return flight;
  }

  /** Drivers pin the host side of a buffer that they allocate themselves, while it stays mapped. */
  private HostSlab pin(long bytes) {
    OpenClContext context = current().context();
    Scope owned = new Scope();
    try (Scope unlessPinned = new Scope()) {
      unlessPinned.own(owned).own(context.use());
      cl_mem buffer =
          context.allocate(CL.CL_MEM_READ_WRITE | CL.CL_MEM_ALLOC_HOST_PTR, bytes, null);
      owned.own((AutoCloseable) () -> context.free(buffer));
      ByteBuffer mapped;
      try (Queues.Loan loan = context.queues.borrow()) {
        mapped = loan.map(buffer, CL.CL_MAP_READ | CL.CL_MAP_WRITE, bytes);
      }
      owned.own((AutoCloseable) () -> unpin(context, buffer, mapped));
      unlessPinned.release();
      return new HostSlab(MemoryUtil.getByteBufferAddress(mapped), owned::close);
    }
  }

  private static void unpin(OpenClContext context, cl_mem buffer, ByteBuffer mapped) {
    try (Queues.Loan loan = context.queues.borrow()) {
      loan.unmap(buffer, mapped);
    } catch (DeviceException e) {
      // The buffer goes all the same, at the latest with its context.
      context.driver.lose(String.valueOf(e.getMessage()));
    }
  }
}
