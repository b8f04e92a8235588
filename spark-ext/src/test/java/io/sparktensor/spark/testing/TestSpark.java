package io.sparktensor.spark.testing;

import io.sparktensor.gpu.opencl.OpenClBackend;
import java.io.File;
import org.apache.spark.sql.SparkSession;
import org.apache.spark.util.Utils;

/** The one local Spark that all tests in a JVM share. Tests never stop it. */
public final class TestSpark {
  private static SparkSession session;

  static {
    // This halves PoCL's time over the GPU's schedules. The tests of gpu-core still optimise those,
    // and the device that users can choose, opencl, always optimises.
    System.setProperty(OpenClBackend.QUICK_BUILDS, "true");
  }

  private TestSpark() {}

  /**
   * The shared session: two cores, the extension, and the default device. A test that changes a
   * setting uses {@link #on} or {@code newSession()} instead.
   */
  public static synchronized SparkSession session() {
    if (session == null) {
      File warehouse = Utils.createTempDir(System.getProperty("java.io.tmpdir"), "warehouse");
      session =
          SparkSession.builder()
              // A task gets a second attempt, so that retries can be tested.
              .master("local[2, 2]")
              .appName("spark-tensor tests")
              .config("spark.sql.extensions", "io.sparktensor.spark.TensorExtensions")
              .config("spark.driver.host", "127.0.0.1")
              .config("spark.driver.bindAddress", "127.0.0.1")
              .config("spark.ui.enabled", false)
              .config("spark.sql.shuffle.partitions", 2)
              .config("spark.sql.warehouse.dir", warehouse.getPath())
              .getOrCreate();
    }
    return session;
  }

  /** A new session on the shared Spark that uses {@code device}; OpenCL ones need OpenCL. */
  public static SparkSession on(String device) {
    if (device.contains("opencl")) {
      Needs.openCl();
    }
    SparkSession own = session().newSession();
    own.conf().set("spark.tensor.device", device);
    return own;
  }
}
