package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.Device;
import io.sparktensor.gpu.jvm.JvmBackend;
import io.sparktensor.gpu.opencl.Discovery;
import io.sparktensor.gpu.opencl.OpenClBackend;
import io.sparktensor.gpu.opencl.OpenClDevice;
import io.sparktensor.kernels.TensorException;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Chooses a device by a setting, and keeps one context for each device. */
public final class Devices {
  /** For tests: any OpenCL device, given a GPU's schedules and transfers. */
  public static final String OPENCL_AS_GPU = "internal:opencl-as-gpu";

  private static final String REGISTER_DRIVER =
      "If an NVIDIA driver is installed, set OCL_ICD_FILENAMES=libnvidia-opencl.so.1 in the executors' environment.";

  private static final Map<String, Context> BY_SETTING = new ConcurrentHashMap<>();
  private static final Map<Object, Context> CONTEXTS = new ConcurrentHashMap<>();
  private static Discovery.@Nullable Found found;

  private Devices() {}

  /**
   * Returns the context for {@code auto}, {@code gpu}, {@code opencl}, {@code jvm}, or part of a
   * device's or platform's name. Only {@code auto} falls back.
   *
   * @throws TensorException if there is no such device
   */
  public static Context select(String setting) {
    Context known = BY_SETTING.get(setting);
    return known != null ? known : selectOnce(setting);
  }

  private static synchronized Context selectOnce(String setting) {
    return BY_SETTING.computeIfAbsent(setting, Devices::choose);
  }

  /** Tells whether {@code opencl} would find a device. */
  public static synchronized boolean hasOpenCl() {
    return first(device -> true).isPresent();
  }

  /** Returns the host and device bytes that are out on lease in this JVM. */
  public static long leasedBytes() {
    return CONTEXTS.values().stream()
        .mapToLong(
            context -> context.memory().allocatedBytes() + context.backend().leasedDeviceBytes())
        .sum();
  }

  private static Context choose(String setting) {
    String wanted = setting.strip().toLowerCase(Locale.ROOT);
    return switch (wanted) {
      case "jvm" -> jvm();
      case "auto" -> auto();
      case "gpu" -> open(require(setting, "no GPU was found", OpenClDevice::isGpu), true);
      case "opencl", OPENCL_AS_GPU ->
          open(
              require(setting, "no OpenCL device was found", device -> true),
              wanted.equals(OPENCL_AS_GPU));
      default ->
          open(
              require(
                  setting,
                  "it is not auto, gpu, opencl or jvm, nor part of a device's or platform's name",
                  device ->
                      !wanted.isEmpty()
                          && (contains(device.name(), wanted)
                              || contains(device.platformName(), wanted))),
              false);
    };
  }

  /** A CPU device is passed over: it would share the tasks' cores, and builds programs slowly. */
  private static Context auto() {
    String reason;
    try {
      Optional<OpenClDevice> gpu = first(OpenClDevice::isGpu);
      if (gpu.isPresent()) {
        return new Context(open(gpu.get(), true), jvm());
      }
      reason = inventory() + " " + REGISTER_DRIVER;
    } catch (IllegalStateException e) {
      reason = e.getMessage() + ".";
    }
    System.getLogger(Devices.class.getName())
        .log(
            System.Logger.Level.WARNING,
            "No usable GPU, so tensors are computed on the JVM. " + reason);
    return jvm();
  }

  private static Context jvm() {
    return CONTEXTS.computeIfAbsent(
        Device.Kind.JVM,
        any ->
            new Context(
                new Device("JVM", "Java " + Runtime.version().feature(), Device.Kind.JVM),
                new JvmBackend()));
  }

  private static Context open(OpenClDevice device, boolean forceGpu) {
    boolean asGpu = forceGpu || device.isGpu();
    Device.Kind kind = device.isGpu() ? Device.Kind.GPU : Device.Kind.CPU;
    return CONTEXTS.computeIfAbsent(
        List.of(device, asGpu),
        any ->
            new Context(
                new Device(device.name(), device.platformName(), kind),
                new OpenClBackend(device, asGpu)));
  }

  private static OpenClDevice require(
      String setting, String cause, Predicate<OpenClDevice> wanted) {
    return first(wanted)
        .orElseThrow(
            () ->
                new TensorException(
                        "cannot use device '%s': %s. %s %s"
                            .formatted(setting, cause, inventory(), REGISTER_DRIVER))
                    .in("spark.tensor.device"));
  }

  /** Prefers a GPU. */
  private static Optional<OpenClDevice> first(Predicate<OpenClDevice> wanted) {
    return found().devices().stream()
        .filter(device -> device.unsuitable().isEmpty() && wanted.test(device))
        .min(Comparator.comparing(device -> !device.isGpu()));
  }

  private static boolean contains(String name, String part) {
    return name.toLowerCase(Locale.ROOT).contains(part);
  }

  private static String inventory() {
    if (found().devices().isEmpty()) {
      return "OpenCL is not available: " + found().problem() + ".";
    }
    return found().devices().stream()
        .map(
            device ->
                "'%s' of %s%s"
                    .formatted(
                        device.name(),
                        device.platformName(),
                        device.unsuitable().map(why -> " (" + why + ")").orElse("")))
        .collect(Collectors.joining(", ", "OpenCL lists ", "."));
  }

  private static Discovery.Found found() {
    if (found == null) {
      found = Discovery.devices();
    }
    return found;
  }
}
