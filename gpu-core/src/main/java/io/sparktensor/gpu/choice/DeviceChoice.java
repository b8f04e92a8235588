package io.sparktensor.gpu.choice;

/**
 * The answer to a request.
 *
 * @param device the device's place in the host's list, or {@link #NONE}
 * @param reason why that one, or why none, in words that follow "because"
 */
public record DeviceChoice(int device, String reason) {
  public static final int NONE = -1;

  /** The answer to {@code jvm}, which needs no look at the host. */
  public static final DeviceChoice JVM = new DeviceChoice(NONE, "the setting asks for it");

  public boolean isFound() {
    return device != NONE;
  }
}
