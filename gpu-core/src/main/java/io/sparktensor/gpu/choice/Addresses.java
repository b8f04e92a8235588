package io.sparktensor.gpu.choice;

import io.sparktensor.gpu.backend.DeviceInfo;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Tells which GPU a cluster manager's address means. OpenCL orders devices in its own way, so a
 * number is never taken for a place in its list. Not thread-safe.
 */
final class Addresses {
  private static final Pattern PCI =
      Pattern.compile("(?:0*([0-9a-f]{4,8}):)?([0-9a-f]{2}:[0-9a-f]{2}\\.[0-7])");

  private static final int PATIENCE_SECONDS = 30;

  private final List<String> nvidiaSmi;
  private @Nullable Map<String, String> uuidByIndex;

  Addresses(List<String> nvidiaSmi) {
    this.nvidiaSmi = nvidiaSmi;
  }

  /** Tells whether {@code address} means the GPU at {@code place}. */
  boolean names(String address, int place, List<DeviceInfo> devices) {
    DeviceInfo device = devices.get(place);
    String text = address.strip().toLowerCase(Locale.ROOT);
    if (text.matches("[0-9]+")) {
      if (device.uuid() == null || uuidByIndex().isEmpty()) {
        // The number cannot be looked up, but a lone GPU leaves no doubt.
        return devices.stream().filter(DeviceInfo::isGpu).count() == 1;
      }
      text = uuidByIndex().getOrDefault(text, "");
    }
    Matcher pci = PCI.matcher(text);
    if (!pci.matches()) {
      return device.uuid() != null && bare(text).equals(bare(device.uuid()));
    }
    Predicate<DeviceInfo> isThere = each -> isAt(each, pci.group(1), pci.group(2));
    // Without a domain, two GPUs can have the same address.
    return isThere.test(device)
        && devices.stream()
                .filter(each -> each.platform().equals(device.platform()) && isThere.test(each))
                .count()
            == 1;
  }

  private static boolean isAt(DeviceInfo device, @Nullable String domain, String slot) {
    Matcher own = PCI.matcher(Objects.requireNonNullElse(device.pciAddress(), ""));
    return own.matches()
        && own.group(2).equals(slot)
        && (domain == null || own.group(1) == null || own.group(1).equals(domain));
  }

  private static String bare(String uuid) {
    return uuid.toLowerCase(Locale.ROOT).replaceFirst("^(gpu|mig)-", "");
  }

  private Map<String, String> uuidByIndex() {
    if (uuidByIndex == null) {
      uuidByIndex = askNvidia();
    }
    return uuidByIndex;
  }

  /** Returns nothing where there is no such program, or it fails. */
  private Map<String, String> askNvidia() {
    List<String> command = new ArrayList<>(nvidiaSmi);
    command.addAll(List.of("--query-gpu=index,uuid", "--format=csv,noheader"));
    try {
      Process process =
          new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.DISCARD).start();
      try {
        // Unlike waitFor, this outlasts a cancelled task, whose answer later tasks would inherit.
        process.onExit().completeOnTimeout(process, PATIENCE_SECONDS, TimeUnit.SECONDS).join();
        if (process.isAlive() || process.exitValue() != 0) {
          return Map.of();
        }
        return new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8)
            .lines()
            .map(line -> line.strip().toLowerCase(Locale.ROOT).split(" *, *", -1))
            .filter(fields -> fields.length == 2)
            .collect(Collectors.toMap(fields -> fields[0], fields -> fields[1], (a, b) -> a));
      } finally {
        process.destroyForcibly();
      }
    } catch (IOException e) {
      return Map.of();
    }
  }
}
