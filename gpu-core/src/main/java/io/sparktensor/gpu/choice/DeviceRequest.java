package io.sparktensor.gpu.choice;

import java.util.List;
import java.util.Locale;

/**
 * What a task asks for.
 *
 * @param setting {@code auto}, {@code gpu}, {@code opencl}, {@code jvm}, or part of a name
 * @param addresses the GPUs that the cluster manager gave the task, if it gave any
 * @param turn a number that differs between neighbouring executors
 */
public record DeviceRequest(String setting, List<String> addresses, int turn) {
  /** For tests: any OpenCL device, given a GPU's schedules and transfers. */
  public static final String OPENCL_AS_GPU = "internal:opencl-as-gpu";

  public static DeviceRequest of(String setting) {
    return new DeviceRequest(setting, List.of(), 0);
  }

  /** Returns the setting without regard to case or surrounding space. */
  public String wanted() {
    return setting.strip().toLowerCase(Locale.ROOT);
  }
}
