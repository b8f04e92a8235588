package io.sparktensor.gpu.backend;

import org.jspecify.annotations.Nullable;

/**
 * What an OpenCL device says of itself.
 *
 * @param sharesHostMemory whether it has no memory of its own, as an integrated GPU
 * @param uuid as in {@code GPU-5f3a0c1e-...}, if the driver tells it
 * @param pciAddress as in {@code 0000:3b:00.0}, or {@code 3b:00.0} if the driver omits the domain
 * @param unsuitable why the kernels cannot run there, if they cannot
 */
public record DeviceInfo(
    String name,
    String platform,
    boolean isGpu,
    long memoryBytes,
    boolean sharesHostMemory,
    @Nullable String uuid,
    @Nullable String pciAddress,
    @Nullable String unsuitable) {
  public boolean isUsable() {
    return unsuitable == null;
  }

  public boolean isDiscreteGpu() {
    return isGpu && !sharesHostMemory;
  }

  /** Returns what tells this device from its twins on the host, if anything does. */
  public @Nullable String address() {
    return uuid != null ? uuid : pciAddress;
  }

  @Override
  public String toString() {
    return "'%s' of %s%s%s"
        .formatted(
            name,
            platform,
            address() == null ? "" : " at " + address(),
            isUsable() ? "" : " (" + unsuitable + ")");
  }
}
