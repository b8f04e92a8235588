package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.Device;
import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.backend.Limits;
import io.sparktensor.gpu.memory.HostMemory;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.function.Consumer;
import org.apache.arrow.memory.ArrowBuf;
import org.jspecify.annotations.Nullable;

/** What the tasks of one JVM share for one device. Thread-safe. */
public final class Context {
  private final Device device;
  private final Backend backend;
  private final ProgramCache programs;
  private final DeviceConstantCache constants;
  private final @Nullable Context fallback;

  public Context(Device device, Backend backend) {
    this.device = device;
    this.backend = backend;
    this.programs = new ProgramCache(device.name(), backend);
    this.constants = new DeviceConstantCache(backend);
    this.fallback = null;
  }

  /** Shares all of {@code gpu}, but leaves {@code jvm} the batches that the GPU cannot compute. */
  public Context(Context gpu, @Nullable Context jvm) {
    this.device = gpu.device;
    this.backend = gpu.backend;
    this.programs = gpu.programs;
    this.constants = gpu.constants;
    this.fallback = jvm;
  }

  @Nullable Context fallback() {
    return fallback;
  }

  /** Returns this context without the JVM beside it. */
  public Context alone() {
    return new Context(this, null);
  }

  void setLimits(Limits limits) {
    backend.setLimits(limits);
    freeCaches();
  }

  /** Frees the memory that only saves time. */
  public void freeCaches() {
    constants.dropIdle();
    backend.freeIdle();
  }

  /** Returns the pinned and device bytes that are held, in use or not. */
  public long heldBytes() {
    return memory().pinnedBytes() + backend.heldDeviceBytes();
  }

  public Device device() {
    return device;
  }

  /** A GPU's driver takes its time over each job, while a CPU is better off within its caches. */
  public long batchBytes() {
    return Options.DEFAULT.batchBytes() * (device.kind() == Device.Kind.GPU ? 2 : 1);
  }

  /**
   * Returns how much device memory the decoding of one JPEG may take, or 0 where the host decodes
   * all.
   */
  public long jpegBytes() {
    return backend.target().isGpu() ? Math.min(backend.deviceLimit() / 4, 1 << 30) : 0;
  }

  public HostMemory memory() {
    return backend.memory();
  }

  /** Copies to the device what {@code fill} writes. The caller closes the result. */
  Backend.Resident keep(int bytes, Consumer<ByteBuffer> fill, Metrics metrics) {
    try (ArrowBuf host = memory().allocate(bytes)) {
      fill.accept(host.nioBuffer(0, bytes).order(ByteOrder.LITTLE_ENDIAN));
      return keep(new Job.Read(host, 0, bytes), metrics);
    }
  }

  Backend.Resident keep(Job.Read bytes, Metrics metrics) {
    metrics.add(Metric.UPLOAD_BYTES, backend.worksApart() ? bytes.bytes() : 0);
    return backend.keep(bytes);
  }

  Backend backend() {
    return backend;
  }

  DeviceConstantCache constants() {
    return constants;
  }

  ProgramCache programs() {
    return programs;
  }
}
