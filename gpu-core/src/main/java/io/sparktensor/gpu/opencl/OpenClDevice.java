package io.sparktensor.gpu.opencl;

import io.sparktensor.kernels.schedule.Schedule;
import java.util.Optional;
import org.jocl.CL;
import org.jocl.Pointer;
import org.jocl.Sizeof;
import org.jocl.cl_device_id;
import org.jocl.cl_platform_id;

/** What an OpenCL device says of itself. */
public final class OpenClDevice {
  final cl_platform_id platform;
  final cl_device_id id;
  private final String platformName;

  OpenClDevice(cl_platform_id platform, String platformName, cl_device_id id) {
    this.platform = platform;
    this.platformName = platformName;
    this.id = id;
  }

  public String name() {
    return Discovery.text(
        (size, value, needed) -> CL.clGetDeviceInfo(id, CL.CL_DEVICE_NAME, size, value, needed));
  }

  public String platformName() {
    return platformName;
  }

  public boolean isGpu() {
    return (number(CL.CL_DEVICE_TYPE) & CL.CL_DEVICE_TYPE_CPU) == 0;
  }

  /** Returns why the kernels cannot run here, if they cannot. */
  public Optional<String> unsuitable() {
    if (number(CL.CL_DEVICE_DOUBLE_FP_CONFIG) == 0) {
      return Optional.of("it lacks fp64");
    }
    if ((number(CL.CL_DEVICE_SINGLE_FP_CONFIG) & CL.CL_FP_DENORM) == 0) {
      return Optional.of("it flushes tiny floats to zero");
    }
    if (isGpu() && number(CL.CL_DEVICE_MAX_WORK_GROUP_SIZE) < Schedule.GROUP_SIZE) {
      return Optional.of("its work-groups are smaller than " + Schedule.GROUP_SIZE);
    }
    return Optional.empty();
  }

  boolean dividesExactly() {
    return (number(CL.CL_DEVICE_SINGLE_FP_CONFIG) & CL.CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0;
  }

  long memoryBytes() {
    return number(CL.CL_DEVICE_GLOBAL_MEM_SIZE);
  }

  /** Gives 0 for what the device does not know. */
  private long number(int what) {
    long[] value = new long[1];
    return CL.clGetDeviceInfo(id, what, Sizeof.cl_long, Pointer.to(value), null) == CL.CL_SUCCESS
        ? value[0]
        : 0;
  }
}
