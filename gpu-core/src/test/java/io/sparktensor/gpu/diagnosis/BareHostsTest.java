package io.sparktensor.gpu.diagnosis;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import io.sparktensor.gpu.runtime.Context;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.testing.Jvms;
import io.sparktensor.gpu.testing.TestDevices;
import io.sparktensor.kernels.DType;
import io.sparktensor.kernels.TensorException;
import java.io.File;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Hosts on which OpenCL is missing in one way or another, each in a process of its own. */
class BareHostsTest {
  @TempDir Path folder;

  /** Uses {@code auto}, and then {@code gpu}. */
  static final class User {
    private User() {}

    public static void main(String[] arguments) {
      Context auto = Devices.select("auto");
      System.out.println("auto: " + auto.device().name() + " " + SelfCheck.of(auto));
      try {
        Devices.select("gpu");
      } catch (TensorException e) {
        System.out.println("gpu: " + e.getMessage());
      }
    }
  }

  @ParameterizedTest
  @CsvSource({
    "no loader, no OpenCL library could be loaded, install ocl-icd-libopencl1",
    "no vendor, the OpenCL loader lists no platform, 'installed, but not registered'",
    "only PoCL, Portable Computing Language, OCL_ICD_FILENAMES=libnvidia-opencl.so.1"
  })
  void autoAnswersAndGpuFailsWithTheFix(String host, String cause, String fix) throws Exception {
    Jvms.Ended user = on(host, Jvms.command(System.getProperty("java.class.path"), User.class));
    assertThat(user.status()).as(user.output()).isZero();
    assertThat(user.output()).contains("auto: JVM passed").containsOnlyOnce("computed on the JVM");
    assertThat(user.output().lines().filter(line -> line.startsWith("gpu: ")))
        .singleElement()
        .asString()
        .contains("spark.tensor.device: cannot use device 'gpu'", cause, fix);

    Jvms.Ended diagnosis = on(host, diagnosis("gpu"));
    assertThat(diagnosis.output()).contains("spark.tensor.device=gpu fails", cause, fix);
    assertThat(diagnosis.status()).isEqualTo(1);
  }

  @Test
  void theDiagnosisChecksADeviceAndSaysWhyItIsChosen() throws Exception {
    Jvms.Ended opencl = on("only PoCL", diagnosis("opencl"));
    assertThat(opencl.output())
        .contains("self-check: passed", "=opencl uses device 0, because it matches");
    assertThat(opencl.status()).isZero();
    Jvms.Ended auto = on("no vendor", diagnosis());
    assertThat(auto.output()).contains("=auto uses the JVM, because no usable GPU was found");
    assertThat(auto.status()).isZero();
    assertThat(on("no vendor", diagnosis("--resources")).status()).isEqualTo(1);
    assertThat(on("no vendor", diagnosis("--gpu")).status()).isEqualTo(2);
  }

  /** With only what the jar holds: no Arrow and no Janino. */
  private static ProcessBuilder diagnosis(String... arguments)
      throws ClassNotFoundException, URISyntaxException {
    List<String> path = new ArrayList<>();
    for (String name :
        List.of(
            Diagnosis.class.getName(),
            DType.class.getName(),
            "org.jocl.Pointer",
            "com.sun.jna.Platform")) {
      Class<?> member = Class.forName(name, false, BareHostsTest.class.getClassLoader());
      path.add(
          Path.of(member.getProtectionDomain().getCodeSource().getLocation().toURI()).toString());
    }
    return Jvms.command(String.join(File.pathSeparator, path), Diagnosis.class, arguments);
  }

  /** Each of these hosts has NVIDIA's library, or rather an empty file of its name. */
  private Jvms.Ended on(String host, ProcessBuilder command) throws Exception {
    Path libraries = Files.createTempDirectory(folder, "lib");
    Path vendors = Files.createTempDirectory(folder, "vendors");
    Files.createFile(libraries.resolve("libnvidia-opencl.so.1"));
    if (host.equals("no loader")) {
      Files.createFile(libraries.resolve("libOpenCL.so"));
      Files.createFile(libraries.resolve("libOpenCL.so.1"));
    } else {
      TestDevices.context("opencl");
    }
    if (host.equals("only PoCL")) {
      Path pocl = Path.of("/etc/OpenCL/vendors/pocl.icd");
      assumeTrue(Boolean.getBoolean("require.opencl") || Files.exists(pocl), "no PoCL");
      Files.copy(pocl, vendors.resolve("pocl.icd"));
    }
    command.environment().remove("OCL_ICD_FILENAMES");
    command.environment().put("OCL_ICD_VENDORS", vendors.toString());
    command.environment().put("LD_LIBRARY_PATH", libraries.toString());
    return Jvms.run(command);
  }
}
