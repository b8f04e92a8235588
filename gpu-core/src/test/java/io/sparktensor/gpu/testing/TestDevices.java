package io.sparktensor.gpu.testing;

import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Devices;
import java.util.List;

/** The devices that tests run on. */
public final class TestDevices {
  /** For {@code MethodSource}. */
  public static final String ALL = "io.sparktensor.gpu.testing.TestDevices#all";

  private TestDevices() {}

  /** {@code -Dtest.devices=gpu} names others. */
  public static List<String> all() {
    return List.of(
        System.getProperty("test.devices", "jvm,opencl," + Devices.OPENCL_AS_GPU).split(",", -1));
  }

  /** Skips the test where OpenCL is missing, unless the build requires it. */
  public static Context context(String device) {
    assumeTrue(
        device.equals("jvm") || Boolean.getBoolean("require.opencl") || Devices.hasOpenCl(),
        "no OpenCL device");
    return Devices.select(device);
  }
}
