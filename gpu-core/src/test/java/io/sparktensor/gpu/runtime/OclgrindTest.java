package io.sparktensor.gpu.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.sparktensor.gpu.testing.Jvms;
import java.io.File;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** Runs {@link OclgrindRun} in a JVM whose only OpenCL device is the Oclgrind simulator. */
@Tag("slow")
class OclgrindTest {
  @Test
  void noKernelLeavesItsMemoryOrRaces(@TempDir Path folder) throws Exception {
    Optional<Path> driver = driver();
    assumeTrue(
        driver.isPresent() || Boolean.getBoolean("require.oclgrind"), "Oclgrind is not installed");
    assertThat(driver).as("Oclgrind's driver, beside an oclgrind on the PATH").isPresent();

    Path output = folder.resolve("output");
    ProcessBuilder builder =
        Jvms.command(System.getProperty("java.class.path"), OclgrindRun.class)
            .redirectErrorStream(true)
            .redirectOutput(output.toFile());
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(name -> name.startsWith("OCL"));
    Path vendors = Files.createDirectory(folder.resolve("vendors"));
    Files.writeString(vendors.resolve("oclgrind.icd"), driver.get() + "\n");
    environment.put("OCL_ICD_VENDORS", vendors.toString());
    environment.put("OCLGRIND_LOG", folder.resolve("reports").toString());
    environment.put("OCLGRIND_CHECK_API", "1");
    environment.put("OCLGRIND_DATA_RACES", "1");
    environment.put("OCLGRIND_UNIFORM_WRITES", "1");
    environment.put("OCLGRIND_NUM_THREADS", "1");
    environment.put("OCLGRIND_LOCAL_MEM_SIZE", "49152");
    // So every access is checked as it is written. Oclgrind 21.10 also misreads the vector
    // comparisons that its optimiser makes: a true one widens to 255.
    environment.put("OCLGRIND_BUILD_OPTIONS", "-cl-opt-disable");

    Process child = builder.start();
    try {
      assertThat(child.waitFor(10, TimeUnit.MINUTES)).as("the run ends").isTrue();
    } finally {
      child.destroyForcibly();
    }
    assertThat(child.exitValue()).as("%s", Files.readString(output)).isZero();
  }

  /** The {@code oclgrind} command preloads its library, which JOCL would pass by. */
  private static Optional<Path> driver() {
    return Pattern.compile(File.pathSeparator)
        .splitAsStream(System.getenv().getOrDefault("PATH", ""))
        .map(Path::of)
        .filter(bin -> Files.isExecutable(bin.resolve("oclgrind")))
        .flatMap(bin -> Stream.of("../lib/oclgrind", "../lib").map(bin::resolve))
        .map(lib -> lib.resolve("liboclgrind-rt-icd.so"))
        .filter(Files::exists)
        .findFirst();
  }
}
