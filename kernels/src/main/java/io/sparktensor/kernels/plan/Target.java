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
  OPENCL_CPU,
  JVM;

  Dialect dialect() {
    return this == JVM ? new JavaDialect() : new OpenClDialect();
  }

  Schedule schedule(Stage stage, Sizes constants) {
    return this == OPENCL_GPU
        ? GpuSchedules.choose(stage, constants)
        : CpuSchedules.choose(stage, constants);
  }
}
