package io.sparktensor.gpu.choice;

import static org.assertj.core.api.Assertions.assertThat;

import io.sparktensor.gpu.backend.DeviceInfo;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class SetupAdviceTest {
  private static final DeviceInfo CPU =
      new DeviceInfo("pthread", "PoCL", false, 1, true, null, null, null);

  @TempDir Path root;

  private void write(String file, String text) throws IOException {
    Files.createDirectories(root.resolve(file).getParent());
    Files.writeString(root.resolve(file), text);
  }

  private String advice(Map<String, String> environment, DeviceInfo... devices) {
    return String.join("\n", new SetupAdvice(root, environment).on(List.of(devices), false));
  }

  @Test
  void followsAHostFromNoLibraryToAListedGpu() throws IOException {
    assertThat(advice(Map.of(), CPU)).startsWith("No GPU's OpenCL driver was found");
    write("dev/nvidiactl", "");
    assertThat(advice(Map.of(), CPU)).contains("NVIDIA_DRIVER_CAPABILITIES=compute");
    write("usr/lib64/libnvidia-opencl.so.1", "");
    write("etc/OpenCL/vendors/pocl.icd", "libpocl.so.2");
    assertThat(advice(Map.of(), CPU))
        .contains("installed, but not registered", "OCL_ICD_FILENAMES=libnvidia-opencl.so.1");
    assertThat(advice(Map.of("OCL_ICD_FILENAMES", "libnvidia-opencl.so.1"), CPU))
        .contains("ignore that variable", "/etc/OpenCL/vendors/nvidia.icd");
    write("etc/OpenCL/vendors/nvidia.icd", "libnvidia-opencl.so.1\n");
    assertThat(advice(Map.of(), CPU)).contains("registered, but lists no GPU");
    assertThat(
            advice(
                Map.of(),
                CPU,
                new DeviceInfo("H100", "NVIDIA CUDA", true, 1, false, null, null, null)))
        .isEmpty();
  }

  @Test
  void namesALibraryOffTheLinkersPathInFull() throws IOException {
    write("opt/rocm/lib/libamdocl64.so", "");
    assertThat(advice(Map.of()))
        .contains("OCL_ICD_FILENAMES=" + root + "/opt/rocm/lib/libamdocl64.so");
  }

  @Test
  void saysWhatToDoWithoutFp64() {
    assertThat(
            advice(
                Map.of(),
                new DeviceInfo("Iris", "Intel", true, 1, true, null, null, "it lacks fp64")))
        .isEqualTo(
            "'Iris' cannot give NumPy's answers, because it lacks fp64: use another device, or set spark.tensor.device=jvm.");
  }
}
