package io.sparktensor.gpu.choice;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeFalse;

import io.sparktensor.gpu.backend.DeviceInfo;
import io.sparktensor.gpu.runtime.Devices;
import io.sparktensor.gpu.testing.Jvms;
import io.sparktensor.gpu.testing.TestDevices;
import java.io.IOException;
import java.lang.ref.Reference;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DeviceChooserTest {
  private static final String FIRST = "GPU-5f3a0c1e-0000-4000-8000-00000000000a";
  private static final String SECOND = "GPU-77b2d9e4-0000-4000-8000-00000000000b";
  private static final DeviceInfo CPU =
      new DeviceInfo("pthread", "PoCL", false, 1, true, null, null, null);
  private static final List<DeviceInfo> HOST =
      List.of(CPU, nvidia(FIRST, "0000:3b:00.0"), nvidia(SECOND, "0001:af:00.0"));

  /** It counts the GPUs in the other order than OpenCL. */
  private static final List<String> NVIDIA_SMI =
      List.of("sh", "-c", "echo 0, " + SECOND + "; echo 1, " + FIRST, "nvidia-smi");

  private static final List<String> MISSING = List.of("no-such-program");

  @TempDir Path folder;

  private static DeviceInfo nvidia(String uuid, String pciAddress) {
    return new DeviceInfo("NVIDIA H100", "NVIDIA CUDA", true, 1, false, uuid, pciAddress, null);
  }

  private static DeviceInfo amd(boolean integrated, String pciAddress) {
    return new DeviceInfo("Radeon", "AMD", true, 1, integrated, null, pciAddress, null);
  }

  private DeviceChoice choose(
      List<DeviceInfo> host, List<String> smi, String setting, String... given) {
    return new DeviceChooser(host, new Addresses(smi), new GpuClaims(folder))
        .choose(new DeviceRequest(setting, List.of(given), 0));
  }

  @ParameterizedTest
  @CsvSource({
    FIRST + ", 1",
    SECOND + ", 2",
    "77B2D9E4-0000-4000-8000-00000000000B, 2",
    "0000:3b:00.0, 1",
    "00000001:AF:00.0, 2",
    "af:00.0, 2",
    "0, 2",
    "1, 1",
    "2, -1",
    "0000:af:00.0, -1",
    "GPU-77b2d9e4, -1",
    "'', -1",
    "$(reboot), -1"
  })
  void aTaskGetsTheGpuThatItsAddressNames(String address, int place) {
    for (String setting : List.of("auto", "gpu", "opencl", "h100")) {
      DeviceChoice choice = choose(HOST, NVIDIA_SMI, setting, address);
      assertThat(choice.device()).as(setting).isEqualTo(place);
      assertThat(choice.reason()).startsWith("Spark gave this task GPU " + address);
    }
  }

  @Test
  void aNumberThatCannotBeLookedUpMeansOnlyALoneGpu() {
    assertThat(choose(HOST, MISSING, "gpu", "0").isFound()).isFalse();
    assertThat(choose(HOST.subList(0, 2), MISSING, "gpu", "3").device()).isEqualTo(1);
    assertThat(choose(HOST.subList(0, 2), NVIDIA_SMI, "gpu", "0").isFound()).isFalse();
  }

  @Test
  void anAddressThatTwoGpusCouldHaveMeansNeither() {
    List<DeviceInfo> twins =
        List.of(nvidia(null, "00:00.0"), nvidia(null, "00:00.0"), nvidia(null, "01:00.0"));
    assertThat(choose(twins, MISSING, "gpu", "0002:00:00.0").isFound()).isFalse();
    assertThat(choose(twins, MISSING, "gpu", "0002:01:00.0").device()).isEqualTo(2);
  }

  @Test
  void aCpuDeviceIsTakenOnlyWhenItIsAskedFor() {
    assertThat(choose(HOST, MISSING, "pocl", FIRST).device()).isZero();
    assertThat(choose(List.of(CPU), MISSING, "opencl", FIRST).device()).isZero();
    assertThat(choose(List.of(CPU), MISSING, "auto").isFound()).isFalse();
    assertThat(choose(HOST, MISSING, " ").isFound()).isFalse();
  }

  @Test
  void aGpuWithoutFp64IsPassedOver() {
    DeviceInfo weak = new DeviceInfo("Iris", "Intel", true, 1, true, null, null, "it lacks fp64");
    assertThat(choose(List.of(weak, HOST.get(1)), MISSING, "gpu").device()).isEqualTo(1);
    assertThat(choose(List.of(weak), MISSING, "iris").isFound()).isFalse();
  }

  @ParameterizedTest
  @CsvSource({"auto", "gpu", "opencl", "amd"})
  void executorsSpreadOverTheDiscreteGpusOnly(String setting) {
    DeviceInfo intel = new DeviceInfo("UHD", "Intel", true, 64, true, null, "00:02.0", null);
    List<DeviceInfo> host =
        List.of(intel, amd(true, "10:00.0"), amd(false, "03:00.0"), amd(false, "04:00.0"));
    IntStream places =
        IntStream.range(0, 4)
            .map(
                turn ->
                    new DeviceChooser(
                            host, new Addresses(MISSING), new GpuClaims(folder.resolve("missing")))
                        .choose(new DeviceRequest(setting, List.of(), turn))
                        .device());
    assertThat(places).containsExactly(2, 3, 2, 3);
  }

  @Test
  void anIntegratedGpuIsTakenWhenItIsAloneNamedOrGiven() {
    List<DeviceInfo> laptop = List.of(amd(true, "10:00.0"), nvidia(FIRST, "0000:3b:00.0"));
    assertThat(choose(laptop, MISSING, "auto"))
        .isEqualTo(new DeviceChoice(1, "it is the only discrete GPU that matches the setting"));
    assertThat(choose(laptop, MISSING, "auto", "10:00.0", FIRST).device()).isEqualTo(1);
    assertThat(choose(laptop, MISSING, "auto", "10:00.0").device()).isZero();
    assertThat(choose(laptop, MISSING, "radeon").device()).isZero();
    assertThat(choose(List.of(CPU, laptop.get(0)), MISSING, "auto").device()).isEqualTo(1);
  }

  @Test
  void aRealCpuDeviceSaysThatItSharesTheHostsMemory() {
    TestDevices.context("opencl");
    List<DeviceInfo> cpus =
        Devices.found().listings().stream().filter(cpu -> !cpu.isGpu()).toList();
    assumeFalse(cpus.isEmpty(), "no OpenCL CPU");
    assertThat(cpus).allMatch(DeviceInfo::sharesHostMemory);
  }

  @Test
  void anExecutorKeepsToOneGpu() {
    DeviceChooser chooser = new DeviceChooser(HOST, new Addresses(MISSING), new GpuClaims(folder));
    assertThat(chooser.choose(new DeviceRequest("gpu", List.of(), 1)).device()).isEqualTo(2);
    assertThat(chooser.choose(new DeviceRequest("auto", List.of(), 0)).device()).isEqualTo(2);
  }

  @Test
  void withoutACommonFolderTheExecutorsNumberDecides() {
    List<String> gpus = List.of("a", "b", "c");
    assertThat(
            IntStream.range(0, 4)
                .map(turn -> new GpuClaims(folder.resolve("missing")).take(gpus, turn)))
        .containsExactly(0, 1, 2, 0);
  }

  /** An executor that prints its GPU, and lives until its input ends. */
  static final class Executor {
    private Executor() {}

    public static void main(String[] arguments) throws IOException {
      GpuClaims seats = new GpuClaims(Path.of(arguments[0]));
      try {
        System.out.println(seats.take(List.of("a", "b"), 0));
        System.in.readAllBytes();
      } finally {
        Reference.reachabilityFence(seats);
      }
    }
  }

  @Test
  void processesSpreadEvenlyAndOneThatDiesFreesItsSeat() throws Exception {
    List<Process> executors = new ArrayList<>();
    try {
      List<String> gpus = new ArrayList<>();
      for (int i = 0; i < 5; i++) {
        if (i == 4) {
          executors.get(3).destroyForcibly().waitFor();
        }
        executors.add(
            Jvms.command(System.getProperty("java.class.path"), Executor.class, folder.toString())
                .start());
        gpus.add(executors.get(i).inputReader(StandardCharsets.UTF_8).readLine());
      }
      assertThat(gpus).containsExactly("0", "1", "0", "1", "1");
    } finally {
      executors.forEach(Process::destroyForcibly);
    }
  }
}
