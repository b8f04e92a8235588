package io.sparktensor.kernels.plan;

import io.sparktensor.kernels.dialect.Dialect;
import io.sparktensor.kernels.dialect.JavaDialect;
import io.sparktensor.kernels.dialect.OpenClDialect;
import io.sparktensor.kernels.fusion.Sizes;
import io.sparktensor.kernels.fusion.Stage;
import io.sparktensor.kernels.schedule.CpuSchedules;
import io.sparktensor.kernels.schedule.GpuSchedules;
import io.sparktensor.kernels.schedule.Schedule;

/** The kinds of device that code is written for. */
public enum Target {
  OPENCL_GPU,
  /** A GPU that also runs {@code tensor_cores.cl}. */
  OPENCL_TENSOR_GPU,
  OPENCL_CPU,
  JVM;

  public boolean isGpu() {
    return this == OPENCL_GPU || hasTensorCores();
  }

  public boolean hasTensorCores() {
    return this == OPENCL_TENSOR_GPU;
  }

  Dialect dialect() {
    return this == JVM ? new JavaDialect() : new OpenClDialect();
  }

  Schedule schedule(Stage stage, Sizes constants) {
    return isGpu()
        ? GpuSchedules.choose(stage, constants, hasTensorCores())
        : CpuSchedules.choose(stage, constants);
  }
}
