package io.sparktensor.spark.testing;

import static org.junit.jupiter.api.Assertions.fail;
import static org.junit.jupiter.api.Assumptions.abort;

import io.sparktensor.gpu.runtime.Devices;
import java.nio.file.Files;
import java.nio.file.Path;

/** What a test needs of the machine. Without it the test is skipped, or fails if it is required. */
public final class Needs {
  private Needs() {}

  /** Goes on only if there is an OpenCL device. */
  public static void openCl() {
    need(Devices.hasOpenCl(), "require.opencl", "there is no OpenCL device");
  }

  /** The folder of the test corpus, which the system property {@code corpus} names. */
  public static Path corpus() {
    Path folder = Path.of(System.getProperty("corpus", "corpus"));
    need(
        Files.isDirectory(folder.resolve("ops")),
        "require.corpus",
        "there is no test corpus at " + folder.toAbsolutePath() + "; name it with -Dcorpus=FOLDER");
    return folder;
  }

  private static void need(boolean present, String requirement, String lack) {
    if (present) {
      return;
    }
    if (Boolean.getBoolean(requirement)) {
      fail(requirement + " is set, but " + lack);
    }
    abort("skipped, because " + lack);
  }
}
