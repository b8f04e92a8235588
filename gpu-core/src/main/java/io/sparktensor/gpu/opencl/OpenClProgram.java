package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.gpu.memory.Scope;
import io.sparktensor.kernels.dialect.Dialect;
import io.sparktensor.kernels.plan.Program;
import java.lang.ref.Cleaner;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.Sizeof;
import org.jocl.cl_command_queue;
import org.jocl.cl_device_id;
import org.jocl.cl_event;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;
import org.jocl.cl_program;

/**
 * A built program. The cache may drop it while a job uses it, so the collector frees it, unless its
 * context ends first.
 */
final class OpenClProgram implements Backend.Executable {
  private static final Cleaner CLEANER = Cleaner.create();

  /** These leave a log. NVIDIA gives CL_INVALID_BINARY when its assembler refuses a kernel. */
  private static final Set<Integer> SOURCE_REFUSED =
      Set.of(CL.CL_BUILD_PROGRAM_FAILURE, CL.CL_INVALID_BINARY);

  /** After these, asking for the log may fail. */
  private static final Set<Integer> NOT_COMPILED =
      Set.of(CL.CL_COMPILER_NOT_AVAILABLE, CL.CL_INVALID_BUILD_OPTIONS);

  private final Driver driver;
  private final Program program;
  private final List<cl_kernel> kernels = new ArrayList<>();
  private final Cleaner.Cleanable handles;

  OpenClProgram(OpenClContext context, Program program, boolean optimize) {
    this.driver = context.driver;
    this.program = program;
    String[] source = {program.source()};
    cl_program built =
        driver.create(
            "clCreateProgramWithSource",
            status -> CL.clCreateProgramWithSource(context.handle, 1, source, null, status));
    handles = CLEANER.register(this, releasing(driver, built, kernels));
    try (Scope unlessBuilt = new Scope()) {
      unlessBuilt.own((AutoCloseable) handles::clean);
      compile(built, context.device, optimize);
      for (int i = 0; i < program.kernels().size(); i++) {
        String name = Dialect.kernelName(i);
        kernels.add(
            driver.create("clCreateKernel", status -> CL.clCreateKernel(built, name, status)));
      }
      unlessBuilt.release();
    }
  }

  /** It is static, so that the result cannot keep the program from being collected. */
  private static Runnable releasing(Driver driver, cl_program built, List<cl_kernel> kernels) {
    return () -> {
      for (cl_kernel kernel : kernels) {
        driver.release("clReleaseKernel", () -> CL.clReleaseKernel(kernel));
      }
      driver.release("clReleaseProgram", () -> CL.clReleaseProgram(built));
    };
  }

  private void compile(cl_program built, OpenClDevice device, boolean optimize) {
    String options =
        (optimize ? "-w" : "-w -cl-opt-disable")
            + (device.dividesExactly
                ? " -cl-fp32-correctly-rounded-divide-sqrt -DEXACT_FLOAT_DIVISION"
                : "")
            + (device.hasTensorCores ? " -DTENSOR_CORE_PTX" : "");
    cl_device_id[] ids = {device.id};
    int status =
        Driver.status(
            "clBuildProgram", () -> CL.clBuildProgram(built, 1, ids, options, null, null));
    if (SOURCE_REFUSED.contains(status) || NOT_COMPILED.contains(status)) {
      String log = SOURCE_REFUSED.contains(status) ? "\n" + log(built, device) : "";
      throw new DeviceException(
          DeviceException.Kind.NOT_BUILT,
          Driver.describe("clBuildProgram", status) + log,
          new IllegalArgumentException("the source is:\n" + program.source()));
    }
    driver.judge("clBuildProgram", status);
  }

  private String log(cl_program built, OpenClDevice device) {
    return Driver.text(
        driver.bytes(
            "clGetProgramBuildInfo",
            (size, value, needed) ->
                CL.clGetProgramBuildInfo(
                    built, device.id, CL.CL_PROGRAM_BUILD_LOG, size, value, needed)));
  }

  @Override
  public Program program() {
    return program;
  }

  @Override
  public boolean isLost() {
    return driver.isLost();
  }

  void release() {
    handles.clean();
  }

  void enqueue(cl_command_queue queue, Job.Launch launch, List<cl_mem> buffers, cl_event event) {
    // The queue may be of a context that has replaced this program's.
    driver.checkNotLost();
    Program.Kernel shape = program.kernels().get(launch.kernel());
    cl_kernel kernel = kernels.get(launch.kernel());
    // Enqueueing copies the arguments, so tasks can share a kernel object by taking turns.
    // Holding the lock also keeps this program from being collected meanwhile.
    synchronized (this) {
      int index = 0;
      set(kernel, index++, Sizeof.cl_mem, Pointer.to(buffers.get(launch.table())));
      for (int number : new int[] {launch.base(), launch.rows(), launch.items()}) {
        set(kernel, index++, Sizeof.cl_int, Pointer.to(new int[] {number}));
      }
      for (int buffer : launch.buffers()) {
        set(kernel, index++, Sizeof.cl_mem, Pointer.to(buffers.get(buffer)));
      }
      long[] global = {shape.workItems(launch.items())};
      long[] local = {shape.groupSize()};
      driver.check(
          "clEnqueueNDRangeKernel",
          () -> CL.clEnqueueNDRangeKernel(queue, kernel, 1, null, global, local, 0, null, event));
    }
  }

  private void set(cl_kernel kernel, int index, long size, Pointer value) {
    driver.check("clSetKernelArg", () -> CL.clSetKernelArg(kernel, index, size, value));
  }
}
