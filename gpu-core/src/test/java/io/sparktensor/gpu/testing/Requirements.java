package io.sparktensor.gpu.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.nio.file.Files;
import java.nio.file.Path;

/** What a test needs of the machine. Without it the test is skipped, or fails if it is required. */
public final class Requirements {
  private Requirements() {}

  public static void turboJpeg(boolean found) {
    assumeTrue(found || Boolean.getBoolean("require.turbojpeg"), "libturbojpeg is not installed");
    assertThat(found).as("libturbojpeg is installed").isTrue();
  }

  /** The folder of the test corpus, which the system property {@code corpus} names. */
  public static Path corpus() {
    Path folder = Path.of(System.getProperty("corpus", "corpus"));
    assumeTrue(
        Files.isDirectory(folder) || Boolean.getBoolean("require.corpus"),
        "there is no test corpus at " + folder.toAbsolutePath());
    return folder;
  }
}
