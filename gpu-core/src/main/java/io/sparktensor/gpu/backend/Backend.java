package io.sparktensor.gpu.backend;

import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.plan.Program;
import io.sparktensor.kernels.plan.Target;
import org.jspecify.annotations.Nullable;

/**
 * One device, shared by every task of an executor. It fails with a {@link DeviceException}.
 * Thread-safe.
 */
public interface Backend {
  /** A program built for this device. It is freed when nothing refers to it. */
  interface Executable {
    Program program();

    /** Tells whether it went with a lost context, and must be built again. */
    default boolean isLost() {
      return false;
    }
  }

  /** Memory that stays on the device between jobs, until it is closed. */
  interface Resident extends AutoCloseable {
    /** Tells whether it went with a lost context. It must still be closed. */
    default boolean isLost() {
      return false;
    }

    @Override
    void close();
  }

  /** A job that was started. */
  interface Running {
    /**
     * Waits, ignoring interrupts. Whether it returns or throws, nothing is in flight any more. It
     * may be repeated.
     */
    Timing await();
  }

  Target target();

  HostMemory memory();

  /** Tells whether the host is free while the device works, so that overlap pays. */
  boolean worksApart();

  /** Returns the GPU's place on the bus, by which other runtimes know it, if it is known. */
  default @Nullable String pciAddress() {
    return null;
  }

  Executable build(Program program);

  /**
   * Takes memory for later jobs. A {@link Job.Read} is copied there, and this waits for that. The
   * caller closes the result.
   */
  Resident keep(Job.Buffer bytes);

  /**
   * Borrows the job's buffers until it has been awaited, which the caller must do. If this throws,
   * nothing is in flight.
   */
  Running start(Job job);

  /** Returns the bytes of device memory that jobs hold now. */
  default long leasedDeviceBytes() {
    return 0;
  }

  /** Returns those, with the constants and the idle buffers. */
  default long heldDeviceBytes() {
    return 0;
  }

  /** Returns how many bytes of device memory all jobs share. */
  default long deviceLimit() {
    return Long.MAX_VALUE;
  }

  default void setLimits(Limits limits) {}

  /** Gives the driver back the memory that no job uses. */
  default void freeIdle() {}
}
