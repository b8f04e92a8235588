package io.sparktensor.gpu.diagnosis;

import io.sparktensor.gpu.backend.DeviceInfo;
import io.sparktensor.gpu.choice.DeviceChoice;
import io.sparktensor.gpu.choice.DeviceChooser;
import io.sparktensor.gpu.choice.DeviceRequest;
import io.sparktensor.gpu.choice.SetupAdvice;
import io.sparktensor.gpu.opencl.Discovery;
import io.sparktensor.gpu.opencl.OpenClDevice;
import io.sparktensor.gpu.opencl.Probe;
import java.io.PrintStream;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** What {@code java -jar} runs. It needs neither Spark nor Arrow. */
public final class Diagnosis {
  private static final String USAGE =
      """
      Usage: java -jar spark-tensor.jar [DEVICE [ADDRESS...]]
             java -jar spark-tensor.jar --resources

      Lists this host's OpenCL devices, checks each, and says which one an executor would use.
      DEVICE is a value of spark.tensor.device, by default auto. An ADDRESS is a GPU that Spark
      would give the task. The exit status is 1 if DEVICE cannot be had or fails its check.

      --resources prints the usable GPUs as a discovery script must: the discrete ones, if any.
      """;

  private static final int FAILED = 1;
  private static final int MISUSED = 2;

  private Diagnosis() {}

  public static void main(String[] arguments) {
    System.exit(run(List.of(arguments), System.out, System.err));
  }

  private static int run(List<String> arguments, PrintStream out, PrintStream errors) {
    if (arguments.equals(List.of("--resources"))) {
      return printResources(Discovery.devices(), out, errors);
    }
    if (arguments.equals(List.of("--help")) || arguments.equals(List.of("-h"))) {
      out.print(USAGE);
      return 0;
    }
    if (arguments.stream().anyMatch(argument -> argument.startsWith("-"))) {
      errors.print(
          "These arguments are not understood: " + String.join(" ", arguments) + "\n" + USAGE);
      return MISUSED;
    }
    DeviceRequest request =
        arguments.isEmpty()
            ? DeviceRequest.of("auto")
            : new DeviceRequest(arguments.get(0), arguments.subList(1, arguments.size()), 0);
    return report(request, Discovery.devices(), out);
  }

  private static int report(DeviceRequest request, Discovery.Found found, PrintStream out) {
    List<Boolean> sound = new ArrayList<>();
    for (OpenClDevice device : found.devices()) {
      sound.add(describe(sound.size(), device, out));
    }
    found.problems().forEach(problem -> out.println("OpenCL: " + problem + "."));

    boolean asksForJvm = request.wanted().equals("jvm");
    DeviceChoice choice =
        asksForJvm ? DeviceChoice.JVM : new DeviceChooser(found.listings()).choose(request);
    boolean mayUseJvm = asksForJvm || request.wanted().equals("auto");
    String outcome =
        choice.isFound() ? "uses device " + choice.device() : mayUseJvm ? "uses the JVM" : "fails";
    out.printf(
        "%nspark.tensor.device=%s %s, because %s.%n", request.setting(), outcome, choice.reason());
    SetupAdvice.on(found).forEach(out::println);
    return (choice.isFound() ? sound.get(choice.device()) : mayUseJvm) ? 0 : FAILED;
  }

  /** Returns whether the device passed its check. */
  private static boolean describe(int place, OpenClDevice device, PrintStream out) {
    DeviceInfo listing = device.listing();
    out.printf("Device %s: %s%n", place, listing.name());
    String kind = listing.isDiscreteGpu() ? "GPU" : listing.isGpu() ? "integrated GPU" : "CPU";
    out.printf("  %s, %s MiB, %s%n", kind, listing.memoryBytes() >> 20, listing.platform());
    if (listing.address() != null) {
      out.println(
          Stream.of(listing.uuid(), listing.pciAddress())
              .filter(Objects::nonNull)
              .collect(Collectors.joining(", ", "  address: ", "")));
    }
    if (!listing.isUsable()) {
      out.println("  cannot be used: " + listing.unsuitable());
      return false;
    }
    try {
      Probe.run(device);
      out.println("  self-check: passed");
      return true;
    } catch (IllegalStateException e) {
      out.println("  self-check: FAILED: " + e.getMessage());
      return false;
    }
  }

  private static int printResources(Discovery.Found found, PrintStream out, PrintStream errors) {
    List<DeviceInfo> gpus =
        found.listings().stream()
            .filter(device -> device.isGpu() && device.isUsable() && device.address() != null)
            .toList();
    List<String> addresses =
        DeviceChooser.preferDiscrete(gpus, gpu -> gpu).stream()
            .map(device -> "\"" + device.address() + "\"")
            .distinct()
            .toList();
    if (addresses.isEmpty()) {
      errors.println("No usable GPU with a UUID or a PCI address was found.");
      SetupAdvice.on(found).forEach(errors::println);
      return FAILED;
    }
    out.println("{\"name\": \"gpu\", \"addresses\": [" + String.join(", ", addresses) + "]}");
    return 0;
  }
}
