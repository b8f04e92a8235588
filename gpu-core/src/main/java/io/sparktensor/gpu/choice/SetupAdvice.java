package io.sparktensor.gpu.choice;

import io.sparktensor.gpu.backend.DeviceInfo;
import io.sparktensor.gpu.opencl.Discovery;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;

/** Says what to do about a host whose GPUs are missing from OpenCL's list, or cannot be used. */
public final class SetupAdvice {
  /** A vendor's OpenCL library, and a word of its platform's name. */
  private record Vendor(String name, String library, String platform) {
    String stem() {
      return library.substring(0, library.indexOf(".so"));
    }
  }

  private static final List<Vendor> VENDORS =
      List.of(
          new Vendor("NVIDIA", "libnvidia-opencl.so.1", "NVIDIA"),
          new Vendor("AMD", "libamdocl64.so", "AMD"),
          new Vendor("Intel", "libigdrcl.so", "Intel"));

  private static final List<String> LIBRARY_FOLDERS =
      List.of(
          "usr/lib/x86_64-linux-gnu",
          "usr/lib/x86_64-linux-gnu/intel-opencl",
          "usr/lib/aarch64-linux-gnu",
          "usr/lib64",
          "usr/lib",
          "usr/local/nvidia/lib64",
          "opt/rocm/lib");

  private final Path root;
  private final Map<String, String> environment;

  SetupAdvice(Path root, Map<String, String> environment) {
    this.root = root;
    this.environment = environment;
  }

  /** Returns whole sentences, or none if all is well. */
  public static List<String> on(Discovery.Found found) {
    return new SetupAdvice(Path.of("/"), System.getenv()).on(found.listings(), found.lacksLoader());
  }

  List<String> on(List<DeviceInfo> devices, boolean lacksLoader) {
    List<String> advice = new ArrayList<>();
    if (lacksLoader) {
      advice.add(
          "The OpenCL loader, libOpenCL.so.1, is missing: install ocl-icd-libopencl1 (Debian, Ubuntu) or ocl-icd (Red Hat, conda-forge).");
    }
    for (DeviceInfo device : devices) {
      if (!device.isUsable()) {
        advice.add(
            "'%s' cannot give NumPy's answers, because %s: use another device, or set spark.tensor.device=jvm."
                .formatted(device.name(), device.unsuitable()));
      }
    }
    if (devices.stream().noneMatch(device -> device.isGpu() && device.isUsable())) {
      for (Vendor vendor : VENDORS) {
        if (devices.stream()
            .noneMatch(device -> device.isGpu() && device.platform().contains(vendor.platform()))) {
          onUnlisted(vendor, lacksLoader).ifPresent(advice::add);
        }
      }
      if (advice.isEmpty()) {
        advice.add(
            "No GPU's OpenCL driver was found. If an NVIDIA driver is installed, set OCL_ICD_FILENAMES=libnvidia-opencl.so.1 in the executors' environment.");
      }
    }
    return advice;
  }

  private Optional<String> onUnlisted(Vendor vendor, boolean lacksLoader) {
    Optional<Path> library = find(vendor.library());
    if (library.isEmpty()) {
      return vendor.name().equals("NVIDIA") && Files.exists(root.resolve("dev/nvidiactl"))
          ? Optional.of(
              "There is an NVIDIA GPU, but not its libnvidia-opencl.so.1: install the driver's OpenCL package, or start the container with NVIDIA_DRIVER_CAPABILITIES=compute,utility.")
          : Optional.empty();
    }
    if (!hasVendorFile(vendor)) {
      // NVIDIA's is on the linker's path, and the others often are not.
      Object name = vendor.name().equals("NVIDIA") ? vendor.library() : library.get();
      String write =
          "write %s into a file /etc/OpenCL/vendors/%s.icd"
              .formatted(name, vendor.name().toLowerCase(Locale.ROOT));
      return Optional.of(
          environment.getOrDefault("OCL_ICD_FILENAMES", "").contains(vendor.stem())
              ? "OCL_ICD_FILENAMES names %s's driver, but no GPU is listed. Some loaders ignore that variable: %s, and check that this process may use a GPU."
                  .formatted(vendor.name(), write)
              : "%s's driver is installed, but not registered with OpenCL: set OCL_ICD_FILENAMES=%s in the executors' environment (spark.executorEnv.OCL_ICD_FILENAMES), or %s."
                  .formatted(vendor.name(), name, write));
    }
    return lacksLoader
        ? Optional.empty()
        : Optional.of(
            "%s's driver is registered, but lists no GPU: check that this process may use one, and that no variable such as CUDA_VISIBLE_DEVICES hides it."
                .formatted(vendor.name()));
  }

  private Optional<Path> find(String library) {
    Stream<Path> own =
        Arrays.stream(environment.getOrDefault("LD_LIBRARY_PATH", "").split(File.pathSeparator, -1))
            .filter(folder -> !folder.isEmpty())
            .map(Path::of);
    return Stream.concat(own, LIBRARY_FOLDERS.stream().map(root::resolve))
        .map(folder -> folder.resolve(library))
        .filter(Files::exists)
        .findFirst();
  }

  private boolean hasVendorFile(Vendor vendor) {
    String vendors = environment.getOrDefault("OCL_ICD_VENDORS", "etc/OpenCL/vendors");
    try (Stream<Path> files = Files.list(root.resolve(vendors))) {
      for (Path file : files.filter(each -> each.toString().endsWith(".icd")).toList()) {
        if (Files.readString(file, StandardCharsets.ISO_8859_1).contains(vendor.stem())) {
          return true;
        }
      }
      return false;
    } catch (IOException e) {
      return false;
    }
  }
}
