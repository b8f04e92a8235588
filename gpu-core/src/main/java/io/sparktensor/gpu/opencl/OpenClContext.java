package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.plan.Program;
import java.util.Collections;
import java.util.Set;
import java.util.WeakHashMap;
import java.util.function.Supplier;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.cl_context;
import org.jocl.cl_context_properties;
import org.jocl.cl_device_id;
import org.jocl.cl_mem;
import org.jspecify.annotations.Nullable;

/**
 * One OpenCL context, with its queues and programs. Whatever touches them holds a {@link Use}, so
 * that a lost context is released only when nothing can touch it any more. Thread-safe.
 */
final class OpenClContext implements AutoCloseable {
  /** Keeps the context's handles valid until it is closed, which must happen just once. */
  interface Use extends AutoCloseable {
    @Override
    void close();
  }

  final Driver driver = new Driver();
  final OpenClDevice device;
  final cl_context handle;
  final Queues queues;
  private final Set<OpenClProgram> programs = Collections.newSetFromMap(new WeakHashMap<>());

  /** Whoever made the context is its first user. */
  private int users = 1;

  OpenClContext(OpenClDevice device) {
    this.device = device;
    cl_context_properties properties = new cl_context_properties();
    properties.addProperty(CL.CL_CONTEXT_PLATFORM, device.platform);
    cl_device_id[] ids = {device.id};
    handle =
        SignalHandlers.keptDuring(
            () ->
                driver.create(
                    "clCreateContext",
                    status -> CL.clCreateContext(properties, 1, ids, null, null, status)));
    queues = new Queues(driver, handle, device);
  }

  /** Fails if the context is lost. The caller closes the use. */
  synchronized Use use() {
    driver.checkNotLost();
    users++;
    return this::leave;
  }

  OpenClProgram build(Program source, boolean optimize) {
    try (Scope scope = new Scope()) {
      scope.own(use());
      Supplier<OpenClProgram> build = () -> new OpenClProgram(this, source, optimize);
      OpenClProgram program =
          device.listing().isGpu() ? build.get() : SignalHandlers.keptDuring(build);
      synchronized (this) {
        programs.add(program);
      }
      return program;
    }
  }

  cl_mem allocate(long flags, long bytes, @Nullable Pointer host) {
    return driver.create(
        "clCreateBuffer", status -> CL.clCreateBuffer(handle, flags, bytes, host, status));
  }

  void free(cl_mem buffer) {
    driver.release("clReleaseMemObject", () -> CL.clReleaseMemObject(buffer));
  }

  /** Refuses new uses, and releases the context when the last one ends. Call it once. */
  @Override
  public void close() {
    driver.lose("the context was closed");
    leave();
  }

  private void leave() {
    synchronized (this) {
      if (--users > 0) {
        return;
      }
    }
    programs.forEach(OpenClProgram::release);
    queues.releaseIdle();
    driver.release("clReleaseContext", () -> CL.clReleaseContext(handle));
  }
}
