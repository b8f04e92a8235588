package io.sparktensor.gpu.backend;

import io.sparktensor.gpu.memory.HostMemory;
import io.sparktensor.kernels.plan.Program;
import io.sparktensor.kernels.plan.Target;

/** One device, shared by every task of an executor. Thread-safe. */
public interface Backend {
  /** A program built for this device. It is freed when nothing refers to it. */
  interface Executable {
    Program program();
  }

  Target target();

  HostMemory memory();

  /** Tells whether the host is free while the device works, so that overlap pays. */
  boolean worksApart();

  Executable build(Program program);

  /** Borrows the job's buffers. Nothing is still in flight when this returns or throws. */
  Timing run(Job job);

  /** Returns the bytes of device memory that jobs hold now. */
  long leasedDeviceBytes();
}
