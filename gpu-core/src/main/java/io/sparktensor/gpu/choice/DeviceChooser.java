package io.sparktensor.gpu.choice;

import io.sparktensor.gpu.backend.DeviceInfo;
import java.nio.file.Path;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.stream.IntStream;

/** Picks one of a host's OpenCL devices for a request. Not thread-safe. */
public final class DeviceChooser {
  private final List<DeviceInfo> devices;
  private final Addresses addresses;
  private final GpuClaims seats;

  DeviceChooser(List<DeviceInfo> devices, Addresses addresses, GpuClaims seats) {
    this.devices = devices;
    this.addresses = addresses;
    this.seats = seats;
  }

  public DeviceChooser(List<DeviceInfo> devices) {
    // Not java.io.tmpdir, which YARN gives each container to itself.
    this(devices, new Addresses(List.of("nvidia-smi")), new GpuClaims(Path.of("/tmp")));
  }

  /** {@code auto} passes over a CPU device: it would share the tasks' cores, and builds slowly. */
  public DeviceChoice choose(DeviceRequest request) {
    String wanted = request.wanted();
    return switch (wanted) {
      case "auto", "gpu" -> choose(request, DeviceInfo::isGpu, "no usable GPU was found");
      case "opencl", DeviceRequest.OPENCL_AS_GPU ->
          choose(request, device -> true, "no usable OpenCL device was found");
      default ->
          choose(
              request,
              device ->
                  !wanted.isEmpty()
                      && (contains(device.name(), wanted) || contains(device.platform(), wanted)),
              "it is not auto, gpu, opencl or jvm, nor part of a usable device's or platform's name");
    };
  }

  private DeviceChoice choose(DeviceRequest request, Predicate<DeviceInfo> wanted, String lack) {
    List<Integer> matching =
        IntStream.range(0, devices.size())
            .filter(place -> devices.get(place).isUsable() && wanted.test(devices.get(place)))
            .boxed()
            .toList();
    List<Integer> gpus = matching.stream().filter(place -> devices.get(place).isGpu()).toList();
    String named = String.join(", ", request.addresses());
    if (gpus.isEmpty()) {
      return matching.isEmpty()
          ? new DeviceChoice(
              DeviceChoice.NONE,
              named.isEmpty() ? lack : lack + ", though Spark gave this task GPU " + named)
          : new DeviceChoice(matching.get(0), "it matches the setting, and no GPU does");
    }
    if (request.addresses().isEmpty()) {
      List<Integer> best = preferDiscrete(gpus, devices::get);
      String kind = best.equals(gpus) ? "GPU" : "discrete GPU";
      return spread(best, request, "it is the only %s that matches the setting".formatted(kind));
    }
    List<Integer> given =
        gpus.stream()
            .filter(
                place ->
                    request.addresses().stream()
                        .anyMatch(address -> addresses.names(address, place, devices)))
            .toList();
    return given.isEmpty()
        ? new DeviceChoice(
            DeviceChoice.NONE,
            "Spark gave this task GPU %s, which is not the UUID, PCI address or nvidia-smi index of a usable GPU that matches the setting"
                .formatted(named))
        : spread(preferDiscrete(given, devices::get), request, "Spark gave this task GPU " + named);
  }

  /** Leaves out the integrated GPUs, unless there are no others. */
  public static <T> List<T> preferDiscrete(List<T> gpus, Function<T, DeviceInfo> listing) {
    List<T> discrete = gpus.stream().filter(gpu -> listing.apply(gpu).isDiscreteGpu()).toList();
    return discrete.isEmpty() ? gpus : discrete;
  }

  /** Keeps to the first platform, since two drivers may list the same GPU. */
  private DeviceChoice spread(List<Integer> gpus, DeviceRequest request, String ifAlone) {
    String platform = devices.get(gpus.get(0)).platform();
    List<Integer> peers =
        gpus.stream().filter(place -> devices.get(place).platform().equals(platform)).toList();
    if (peers.size() == 1) {
      return new DeviceChoice(peers.get(0), ifAlone);
    }
    List<String> names =
        peers.stream()
            .map(place -> Objects.requireNonNullElse(devices.get(place).address(), "gpu-" + place))
            .toList();
    return new DeviceChoice(
        peers.get(seats.take(names, request.turn())),
        "of %s GPUs, none has fewer of this host's executors".formatted(peers.size()));
  }

  private static boolean contains(String name, String part) {
    return name.toLowerCase(Locale.ROOT).contains(part);
  }
}
