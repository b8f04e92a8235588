package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.Device;
import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.memory.HostMemory;

/** What the tasks of one JVM share for one device. Thread-safe. */
public final class Context {
  private final Device device;
  private final Backend backend;
  private final ProgramCache programs;
  private final Residents residents = new Residents();

  Context(Device device, Backend backend) {
    this.device = device;
    this.backend = backend;
    this.programs = new ProgramCache(backend);
  }

  public Device device() {
    return device;
  }

  public HostMemory memory() {
    return backend.memory();
  }

  Backend backend() {
    return backend;
  }

  Residents residents() {
    return residents;
  }

  ProgramCache programs() {
    return programs;
  }
}
