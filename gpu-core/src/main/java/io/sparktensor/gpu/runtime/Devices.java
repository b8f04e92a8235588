package io.sparktensor.gpu.runtime;

import io.sparktensor.gpu.Device;
import io.sparktensor.gpu.backend.DeviceException;
import io.sparktensor.gpu.backend.DeviceInfo;
import io.sparktensor.gpu.backend.Limits;
import io.sparktensor.gpu.choice.DeviceChoice;
import io.sparktensor.gpu.choice.DeviceChooser;
import io.sparktensor.gpu.choice.DeviceRequest;
import io.sparktensor.gpu.choice.SetupAdvice;
import io.sparktensor.gpu.jvm.JvmBackend;
import io.sparktensor.gpu.opencl.Discovery;
import io.sparktensor.gpu.opencl.OpenClBackend;
import io.sparktensor.gpu.opencl.OpenClDevice;
import io.sparktensor.kernels.TensorException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Finds the device for a request, and keeps one context for each device. */
public final class Devices {
  public static final String OPENCL_AS_GPU = DeviceRequest.OPENCL_AS_GPU;

  /** The context that a request got, and why. */
  public record Selection(Context context, DeviceChoice choice) {}

  private static final Map<DeviceRequest, Selection> SELECTIONS = new ConcurrentHashMap<>();
  private static final Map<Object, Context> CONTEXTS = new ConcurrentHashMap<>();
  private static volatile Limits limits = Limits.DEFAULT;
  private static Discovery.@Nullable Found found;
  private static @Nullable DeviceChooser chooser;

  private Devices() {}

  /**
   * Returns the context for {@code auto}, {@code gpu}, {@code opencl}, {@code jvm}, or part of a
   * device's or platform's name. Only {@code auto} falls back.
   *
   * @throws TensorException if there is no such device
   */
  public static Context select(String setting) {
    return select(DeviceRequest.of(setting)).context();
  }

  /** As {@link #select(String)}, within the GPUs that a cluster manager has given. */
  public static Selection select(DeviceRequest request) {
    Selection known = SELECTIONS.get(request);
    return known != null ? known : selectOnce(request);
  }

  private static synchronized Selection selectOnce(DeviceRequest request) {
    return SELECTIONS.computeIfAbsent(request, Devices::choose);
  }

  /** Bounds the memory of each device that this JVM uses, now or later. */
  public static void limit(Limits wanted) {
    if (!wanted.equals(limits)) {
      synchronized (Devices.class) {
        CONTEXTS.values().forEach(context -> context.setLimits(wanted));
        limits = wanted;
      }
    }
  }

  /** Tells whether {@code opencl} would find a device. */
  public static boolean hasOpenCl() {
    return found().listings().stream().anyMatch(DeviceInfo::isUsable);
  }

  /** Returns the host and device bytes that are out on lease in this JVM. */
  public static long leasedBytes() {
    return CONTEXTS.values().stream()
        .mapToLong(
            context -> context.memory().allocatedBytes() + context.backend().leasedDeviceBytes())
        .sum();
  }

  private static Selection choose(DeviceRequest request) {
    if (request.wanted().equals("jvm")) {
      return new Selection(jvm(), DeviceChoice.JVM);
    }
    if (chooser == null) {
      chooser = new DeviceChooser(found().listings());
    }
    DeviceChoice choice = chooser.choose(request);
    boolean auto = request.wanted().equals("auto");
    String lack = choice.reason();
    if (choice.isFound()) {
      OpenClDevice device = found().devices().get(choice.device());
      try {
        Context context = open(device, request.wanted().equals(OPENCL_AS_GPU));
        return new Selection(auto ? new Context(context, jvm()) : context, choice);
      } catch (DeviceException e) {
        lack = "%s could not be opened: %s".formatted(device.listing(), e.getMessage());
      }
    }
    String details =
        "%s. %s %s".formatted(lack, inventory(), String.join(" ", SetupAdvice.on(found()))).strip();
    if (!auto) {
      throw new TensorException("cannot use device '%s': %s".formatted(request.setting(), details))
          .in("spark.tensor.device");
    }
    System.getLogger(Devices.class.getName())
        .log(System.Logger.Level.WARNING, "Tensors are computed on the JVM, because " + details);
    return new Selection(jvm(), new DeviceChoice(DeviceChoice.NONE, lack));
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
    DeviceInfo listing = device.listing();
    boolean asGpu = forceGpu || listing.isGpu();
    Device.Kind kind = listing.isGpu() ? Device.Kind.GPU : Device.Kind.CPU;
    return CONTEXTS.computeIfAbsent(
        List.of(device, asGpu),
        any ->
            new Context(
                new Device(listing.name(), listing.platform(), kind),
                new OpenClBackend(device, asGpu, limits)));
  }

  private static String inventory() {
    List<DeviceInfo> devices = found().listings();
    String problems = String.join("; ", found().problems());
    if (devices.isEmpty()) {
      return "OpenCL is not available: " + problems + ".";
    }
    return devices.stream()
        .map(DeviceInfo::toString)
        .collect(
            Collectors.joining(
                ", ", "OpenCL lists ", problems.isEmpty() ? "." : "; " + problems + "."));
  }

  /** Returns this host's OpenCL devices, which are looked for once. */
  public static synchronized Discovery.Found found() {
    if (found == null) {
      found = Discovery.devices();
    }
    return found;
  }
}
