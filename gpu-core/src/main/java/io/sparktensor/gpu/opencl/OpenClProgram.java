package io.sparktensor.gpu.opencl;

import io.sparktensor.gpu.backend.Backend;
import io.sparktensor.gpu.backend.Job;
import io.sparktensor.kernels.dialect.Dialect;
import io.sparktensor.kernels.plan.Program;
import java.lang.ref.Cleaner;
import java.util.ArrayList;
import java.util.List;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.Sizeof;
import org.jocl.cl_command_queue;
import org.jocl.cl_context;
import org.jocl.cl_device_id;
import org.jocl.cl_event;
import org.jocl.cl_kernel;
import org.jocl.cl_mem;
import org.jocl.cl_program;

/** A built program. The cache may drop it while a job uses it, so the collector frees it. */
final class OpenClProgram implements Backend.Executable {
  private static final Cleaner CLEANER = Cleaner.create();

  private final Program program;
  private final List<cl_kernel> kernels;

  OpenClProgram(cl_context context, OpenClDevice device, Program program) {
    this.program = program;
    String[] source = {program.source()};
    cl_program built =
        Status.create(
            "clCreateProgramWithSource",
            status -> CL.clCreateProgramWithSource(context, 1, source, null, status));
    List<cl_kernel> created = new ArrayList<>();
    this.kernels = created;
    CLEANER.register(
        this,
        () -> {
          created.forEach(CL::clReleaseKernel);
          CL.clReleaseProgram(built);
        });
    String options =
        "-w"
            + (device.dividesExactly()
                ? " -cl-fp32-correctly-rounded-divide-sqrt -DEXACT_FLOAT_DIVISION"
                : "");
    int result = CL.clBuildProgram(built, 1, new cl_device_id[] {device.id}, options, null, null);
    if (result != CL.CL_SUCCESS) {
      String log =
          Discovery.text(
              (size, value, needed) ->
                  CL.clGetProgramBuildInfo(
                      built, device.id, CL.CL_PROGRAM_BUILD_LOG, size, value, needed));
      throw new IllegalStateException(
          "%s could not build a program (%s):\n%s\n%s"
              .formatted(device.name(), CL.stringFor_errorCode(result), log, program.source()));
    }
    for (int i = 0; i < program.kernels().size(); i++) {
      String name = Dialect.kernelName(i);
      created.add(
          Status.create("clCreateKernel", status -> CL.clCreateKernel(built, name, status)));
    }
  }

  @Override
  public Program program() {
    return program;
  }

  void enqueue(cl_command_queue queue, Job.Launch launch, List<cl_mem> buffers, cl_event event) {
    Program.Kernel shape = program.kernels().get(launch.kernel());
    cl_kernel kernel = kernels.get(launch.kernel());
    // Enqueueing copies the arguments, so tasks can share a kernel object by taking turns.
    // Holding the lock also keeps this program from being collected meanwhile.
    synchronized (this) {
      int index = 0;
      set(kernel, index++, Sizeof.cl_mem, Pointer.to(buffers.get(0)));
      for (int number : new int[] {launch.base(), launch.rows(), launch.items()}) {
        set(kernel, index++, Sizeof.cl_int, Pointer.to(new int[] {number}));
      }
      for (int buffer : launch.buffers()) {
        set(kernel, index++, Sizeof.cl_mem, Pointer.to(buffers.get(buffer)));
      }
      long[] global = {shape.workItems(launch.items())};
      long[] local = {shape.groupSize()};
      Status.check(
          "clEnqueueNDRangeKernel",
          CL.clEnqueueNDRangeKernel(queue, kernel, 1, null, global, local, 0, null, event));
    }
  }

  private static void set(cl_kernel kernel, int index, long size, Pointer value) {
    Status.check("clSetKernelArg", CL.clSetKernelArg(kernel, index, size, value));
  }
}
